schema: 1
name: sasview
version: 5.0.6
summary: Small-angle scattering analysis
software:
  # Its own settings were not read.
  untried: true
  based_on: sasmodels
  modules: sas
  conda: [sasview, pyopencl]
  pip: [sasview, pyopencl]

# Source: robbert-harms/MDT 1.2.7, read. conda-forge does not have it.
schema: 1
name: mdt
version: 1.2.7
summary: Microstructure modelling for diffusion MRI
software:
  untried: true
  based_on: mot
  modules: mdt
  pip: [mdt, setuptools<82]
  choosing: pass --cl-device-ind with a number that mdt-list-devices shows

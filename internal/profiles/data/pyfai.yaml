# Source: its own code, read, and the release below, run.
schema: 1
name: pyfai
version: 2026.9.0
summary: Azimuthal integration of diffraction images
software:
  based_on: silx
  modules: pyFAI
  conda: [pyfai, pyopencl]
  pip: [pyfai, pyopencl]
  without: fallback
  without_note: it integrates in Cython
  off:
    - {variable: PYFAI_OPENCL, matches: "0|(?-i:False)", value: 0}
    - {variable: SILX_OPENCL, matches: "0|(?-i:False)", value: 0}
    - {variable: GPU, matches: "(?-i:False)", type: gpu}
  proof:
    python: |
      import numpy
      from pyFAI.opencl.azim_csr import OCL_CSR_Integrator
      table = numpy.ones(4, "f"), numpy.arange(4, dtype="i"), numpy.array([0, 2, 4], "i")
      integrator = OCL_CSR_Integrator(table, 4)
      print("device:", integrator.ctx.devices[0].name)
      print("sum:", float(integrator.integrate_legacy(numpy.array([1, 3, 5, 7], "f"))[0].sum()))
    expect: ["device: (?P<device>.+)", 'sum: 8\.0']

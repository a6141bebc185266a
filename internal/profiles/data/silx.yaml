# Source: its own code, read, and the release below, run.
schema: 1
name: silx
version: 3.1.2
summary: Data analysis for synchrotrons
opencl: {}
software:
  modules: silx
  conda: [silx-base, pyopencl]
  pip: [silx, pyopencl]
  without: partial
  without_note: what is in silx.opencl fails
  loader: {through: pyopencl}
  takes: [{type: gpu, by: speed}, {by: speed}]
  selectors: {parts: {variable: PYOPENCL_CTX, fields: [platform, device]}, numbers_only: {silx: "<2"}}
  off:
    - {variable: SILX_OPENCL, matches: "0|(?-i:False)", value: 0}
    - {variable: GPU, matches: "(?-i:False)", type: gpu}
  proof:
    python: |
      import numpy
      from silx.opencl.statistics import Statistics
      data = numpy.arange(64, dtype="f")
      statistics = Statistics(template=data)
      print("device:", statistics.ctx.devices[0].name)
      print("sum:", float(statistics(data).sum))
    expect: ["device: (?P<device>.+)", 'sum: 2016\.0']

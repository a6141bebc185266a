# Source: robbert-harms/MOT 0.11.4, read. conda-forge does not have it.
schema: 1
name: mot
version: 0.11.4
summary: Optimisation and sampling on many devices
# It computes in single precision by default, and yet drops every device that lacks doubles.
opencl: {double: true}
software:
  untried: true
  modules: mot
  # It imports pkg_resources, which setuptools 82 dropped.
  pip: [mot, setuptools<82]
  loader: {through: pyopencl}
  # It also passes over Clover where AMD's own platform is there too, which these rules do not say.
  takes: [{type: gpu, by: all}, {by: all}]
  skips_unfit: true
  choosing: call mot.configuration.set_cl_environments
  proof:
    python: |
      import mot, numpy
      from mot.lib.cl_function import SimpleCLFunction
      from mot.lib.kernel_data import Array
      print("device:", mot.configuration.get_cl_environments()[0].device.name)
      double = SimpleCLFunction.from_string("float twice(global float* x) { return 2 * *x; }")
      print("sum:", double.evaluate({"x": Array(numpy.arange(8, dtype="f"), "float")}, 8).sum())
    expect: ["device: (?P<device>.+)", 'sum: 56\.0']

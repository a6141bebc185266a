# Source: its own code, read, and the release below, run.
schema: 1
name: sasmodels
version: 1.0.6
summary: Small-angle scattering models
opencl: {}
software:
  modules: sasmodels
  conda: [sasmodels, pyopencl]
  pip: [sasmodels, pyopencl]
  without: fallback
  without_note: it computes in compiled C, and says nothing
  optional: {opencl: {double: true}, loss: the models that need doubles run elsewhere}
  loader: {through: pyopencl}
  takes:
    - {type: accelerator, by: last}
    - {type: gpu, vendors: [Advanced, NVIDIA], by: last}
    - {type: gpu}
    - {type: cpu, vendors: [Intel, Apple], by: last}
    - {type: cpu}
  selectors:
    - {parts: {variable: SAS_OPENCL, fields: [platform, device]}, automatic: opencl}
    - {parts: {variable: PYOPENCL_CTX, fields: [platform, device]}, lone_device: {pyopencl: "<=2022.3.1"}}
  off: {variable: SAS_OPENCL, matches: "none|cuda.*", value: none}
  proof:
    python: |
      import numpy
      from sasmodels import core, direct_model, kernelcl
      model = core.load_model("sphere")
      assert isinstance(model, kernelcl.GpuModel), "sasmodels did not use OpenCL"
      kernel = model.make_kernel([numpy.array([0.01])])
      print("device:", kernelcl.environment().context[model.dtype].devices[0].name)
      print("intensity: %.1f" % direct_model.call_kernel(kernel, {})[0])
    expect: ["device: (?P<device>.+)", 'intensity: 1244\.9']

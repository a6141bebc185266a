# Source: SasView/sasview 5.0.6, 6.0.1 and 6.2, read. The settings and the proof were run on Debian's 5.0.5, but not its window.
schema: 1
name: sasview
version: 5.0.6
summary: Small-angle scattering analysis
software:
  untried: true
  based_on: sasmodels
  modules: sas
  conda: [sasview, pyopencl]
  pip: [sasview, pyopencl]
  takes: []
  choosing: pick a device in its GPU Options
  settings:
    files:
      - config/SasView/config-6.json
      - config/sasview/SasView/config-6.json
      - home/Library/Application Support/SasView/config-6.json
      - home/.sasview/config-6.json
      - home/.sasview/config/custom_config.py
  # It saves the variable's value over the user's own choice.
  selectors: {parts: {variable: SAS_OPENCL, key: SAS_OPENCL, fields: [platform, device]}, set: chosen}
  off: {variable: SAS_OPENCL, key: SAS_OPENCL, matches: "none|cuda.*", value: none}
  proof:
    python: |
      import os, numpy, sas
      config = sas.get_custom_config() if hasattr(sas, "get_custom_config") else sas.config
      os.environ.setdefault("SAS_OPENCL", config.SAS_OPENCL or "none")
      from sasmodels import core, direct_model, kernelcl
      model = core.load_model("sphere")
      assert isinstance(model, kernelcl.GpuModel), "sasmodels did not use OpenCL"
      kernel = model.make_kernel([numpy.array([0.01])])
      print("device:", kernelcl.environment().context[model.dtype].devices[0].name)
      print("intensity: %.1f" % direct_model.call_kernel(kernel, {})[0])
    expect: ["device: (?P<device>.+)", 'intensity: 1244\.9']

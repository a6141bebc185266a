# Source: clEsperanto/pyclesperanto 0.22.0 and CLIc 0.23.0, read. conda-forge offered no build.
schema: 1
name: pyclesperanto
version: 0.22.0
summary: Image processing on the GPU, through CLIc
opencl: {version: 1.2}
software:
  untried: true
  distributions: [pyclesperanto, pyclesperanto-opencl]
  modules: [pyclesperanto, pyclesperanto_opencl]
  conda: pyclesperanto
  pip: pyclesperanto
  optional: {opencl: {features: __opencl_c_images}, loss: its transforms do not interpolate}
  # Later releases were not read.
  loader: {wheel: bundled, joins_vendors: ">=0.21, <0.23"}
  # It takes the last of a list whose platforms come out of a hash map.
  takes: {by: any}
  choosing: call select_device with a piece of the device's name
  proof:
    python: |
      import numpy, pyclesperanto as cle
      print("backend:", getattr(cle, "get_backend_name", lambda: "opencl")().lower())
      print("device:", cle.get_device().name)
      print("sum:", cle.pull(cle.add_image_and_scalar(numpy.ones((2, 2), "f"), scalar=1)).sum())
    expect: ["backend: opencl", "device: (?P<device>.+)", 'sum: 8\.0']

# Source: its own code, read, and the release below, run.
schema: 1
name: pyclesperanto-prototype
version: 0.24.4
summary: Image processing on the GPU, in pure Python
opencl: {}
software:
  modules: pyclesperanto_prototype
  conda: pyclesperanto-prototype
  pip: pyclesperanto-prototype
  optional: {opencl: {features: __opencl_c_images}, loss: it does not interpolate linearly}
  loader: {through: pyopencl}
  takes: [{type: gpu, by: memory}, {by: memory}]
  choosing: call select_device with a piece of the device's name
  proof:
    python: |
      import pyclesperanto_prototype as cle
      print("device:", cle.get_device().device.name)
      print("sum:", cle.pull(cle.add_image_and_scalar(cle.push([[1, 2]]), scalar=1)).sum())
    expect: ["device: (?P<device>.+)", 'sum: 5\.0']

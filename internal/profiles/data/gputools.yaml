# Source: its own code, read, and the release below, run.
schema: 1
name: gputools
version: 0.2.13
summary: Volume processing from Python
opencl: {device: [gpu, cpu]}
software:
  modules: gputools
  conda: gputools
  pip: gputools
  optional: {opencl: {features: __opencl_c_images}, loss: the functions that use images fail}
  loader: {through: pyopencl}
  takes: [{type: gpu, first_platform: true}, {type: gpu, by: memory}, {by: memory}]
  skips_unfit: true
  settings: {files: home/.gputools, overrules: true}
  selectors:
    parts:
      - {variable: gputools_id_platform, key: id_platform, fields: platform, default: 0}
      - {variable: gputools_use_gpu, key: use_gpu, fields: type, default: 1}
      - {variable: gputools_id_device, key: id_device, fields: device, default: 0}
    types: {gpu: 1, cpu: 0}
  proof:
    python: |
      import gputools, numpy
      print("device:", gputools.get_device().device.name)
      print("sum:", (gputools.OCLArray.from_array(numpy.arange(8, dtype="f")) * 2).get().sum())
    expect: ["device: (?P<device>.+)", 'sum: 56\.0']

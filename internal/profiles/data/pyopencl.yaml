# Source: its own code, read, and the release below, run.
schema: 1
name: pyopencl
version: 2026.1.3
summary: OpenCL from Python
opencl: {}
software:
  modules: pyopencl
  conda: pyopencl
  pip: pyopencl
  loader: {wheel: bundled}
  # This is create_some_context. Code that lists the devices itself reads no variable.
  takes: {first_platform: true}
  selectors:
    - {parts: {variable: PYOPENCL_TEST, fields: [platform, device]}, set: never}
    - {parts: {variable: PYOPENCL_CTX, fields: [platform, device]}, lone_device: {pyopencl: "<=2022.3.1"}}
  proof:
    python: |
      import numpy, pyopencl, pyopencl.array
      context = pyopencl.create_some_context(interactive=False)  # On Intel's runtime a queue does not keep it alive.
      queue = pyopencl.CommandQueue(context)
      print("device:", queue.device.name)
      print("sum:", (pyopencl.array.to_device(queue, numpy.arange(8, dtype="f")) * 2).get().sum())
    expect: ["device: (?P<device>.+)", 'sum: 56\.0']

# Source: its own code, read, and the release below, run.
schema: 1
name: opencv
version: 4.6.0
summary: Computer vision, for data in a UMat
opencl: {loader: 1.1}
software:
  distributions: [opencv-python, opencv-python-headless, opencv-contrib-python, opencv-contrib-python-headless]
  modules: cv2
  conda: [opencv, py-opencv]
  pip: opencv-python-headless
  plain_builds: {from: conda, instead: install the wheel opencv-python or your distribution's package}
  without: fallback
  without_note: it computes on the CPU, and says nothing
  loader: {opens: [libOpenCL.so, libOpenCL.so.1], variable: OPENCV_OPENCL_RUNTIME}
  takes: {type: gpu}
  selectors:
    parts: {variable: OPENCV_OPENCL_DEVICE, fields: [platform_name, type, device]}
    match_case: true
    types: {gpu: [GPU, dGPU, iGPU, ALL], cpu: [CPU, ALL], accelerator: [ACCELERATOR, ALL]}
    set: chosen
  off:
    - {variable: OPENCV_OPENCL_DEVICE, matches: disabled, value: disabled}
    - {variable: OPENCV_OPENCL_RUNTIME, matches: disabled}
  proof:
    python: |
      import cv2, numpy
      assert cv2.ocl.useOpenCL(), "OpenCV did not use OpenCL"
      print("device:", cv2.ocl.Device.getDefault().name())
      print("sum: %.0f" % cv2.blur(cv2.UMat(numpy.ones((64, 64), "f")), (3, 3)).get().sum())
    expect: ["device: (?P<device>.+)", "sum: 4096"]

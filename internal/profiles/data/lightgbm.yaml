# Source: its own code, read, and the release below, run.
schema: 1
name: lightgbm
version: 4.7.0
summary: Gradient boosting, with device_type=gpu
opencl:
  device: [gpu, cpu]
  extensions: [cl_khr_local_int32_base_atomics, cl_khr_global_int32_base_atomics]
software:
  modules: lightgbm
  conda: [lightgbm, liblightgbm]
  pip: lightgbm
  plain_builds:
    - {from: wheel, os: darwin, instead: build it from source with USE_GPU=ON}
    # conda-forge's Linux builds that say cpu have OpenCL. Its CUDA builds, and all before 4.5, have none.
    - {from: conda, os: linux, unless: "cpu_*", instead: "install a build whose name starts with cpu, as `clresolve install lightgbm --app DIR` does"}
  without: partial
  without_note: training with device_type=gpu fails
  optional:
    opencl: {double: true, extensions: cl_khr_int64_base_atomics}
    loss: gpu_use_dp=true fails
  loader: {wheel: static}
  takes: [{type: gpu}, {type: cpu}]
  choosing: pass both gpu_platform_id and gpu_device_id
  # These are Boost.Compute's. They match by name, so they cannot tell twins apart.
  selectors:
    parts:
      - {variable: BOOST_COMPUTE_DEFAULT_PLATFORM, fields: platform_name}
      - {variable: BOOST_COMPUTE_DEFAULT_DEVICE, fields: device_name}
      - {variable: BOOST_COMPUTE_DEFAULT_DEVICE_TYPE, fields: type}
      - {variable: BOOST_COMPUTE_DEFAULT_VENDOR, fields: vendor}
    match_case: true
    types: {gpu: GPU, cpu: CPU}
    enforce: {BOOST_COMPUTE_DEFAULT_ENFORCE: 1}
  proof:
    python: |
      import lightgbm, numpy
      x = numpy.random.default_rng(0).random((500, 4))
      y = 1.0 * (x[:, 0] > 0.5)
      options = {"device_type": "gpu", "max_bin": 15, "learning_rate": 1, "num_threads": 1, "verbose": 1}
      model = lightgbm.train(options, lightgbm.Dataset(x, y), 1)
      print("learnt:", ((model.predict(x) > 0.5) == y).mean() > 0.9)
    expect: ["Using GPU Device: (?P<device>.+), Vendor", "learnt: True"]

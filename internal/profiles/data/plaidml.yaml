# Source: plaidml/plaidml 0.7.0, read. conda-forge does not have it.
schema: 1
name: plaidml
version: 0.7.0
summary: A tensor compiler for Keras
opencl:
  version: 1.2
  deny: {platform: Clover, reason: its first kernel never ends}
software:
  untried: true
  distributions: [plaidml, plaidml-keras]
  modules: plaidml
  pip: [plaidml, plaidml-keras]
  loader: {opens: libOpenCL.so}
  choosing: run plaidml-setup, and allow experimental devices unless yours is an older Radeon or a GeForce
  settings: {files: home/.plaidml}
  selectors:
    parts: {variable: PLAIDML_DEVICE_IDS, key: PLAIDML_DEVICE_IDS, fields: plaidml_id}
    also: {PLAIDML_EXPERIMENTAL: 1}
  proof:
    python: |
      import plaidml.keras.backend as backend
      print("sum:", backend.eval(backend.sum(backend.variable([1.0, 2.0, 3.0]) * 2)))
    env: {PLAIDML_VERBOSE: 1}
    expect: ['Opening device "opencl_', 'sum: 12\.0']

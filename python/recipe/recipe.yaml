# Repacks the release's wheel, so that conda and pip users get the same program. See docs/contributing/releasing.md.
context:
  version: ${{ env.get("CLRESOLVE_VERSION") }}

recipe:
  name: clresolve
  version: ${{ version }}

source:
  path: ${{ env.get("CLRESOLVE_DIST", default="../../dist") }}
  use_gitignore: false

build:
  number: 0
  dynamic_linking:
    binary_relocation: false

outputs:
  - package:
      name: clresolve
    build:
      python:
        version_independent: true
      script:
        - ${{ PYTHON }} -m pip install --no-deps --no-index --no-compile --find-links . clresolve==${{ version }}
    requirements:
      host: [python, pip]
      run:
        - python >=3.9
        - if: linux
          then: __glibc >=2.17
      ignore_run_exports:
        by_name: [python, python_abi]
    tests:
      - script:
          - clresolve --version
          - python -c "import sys; assert '_clresolve_hook' in sys.modules; import clresolve; clresolve.devices()"
    about:
      summary: Check OpenCL needs against this machine's drivers, and install what will run

  # rattler runs the program that has its package's name, in an environment of its own. It needs no Python.
  - package:
      name: clresolve-detect
    build:
      script:
        - python -m pip install --no-deps --no-index --find-links . --target unpacked clresolve==${{ version }}
        - if: win
          then: mkdir "%PREFIX%\Scripts" & copy unpacked\bin\clresolve.exe "%PREFIX%\Scripts\clresolve-detect.exe"
          else: mkdir -p "$PREFIX/bin" && cp unpacked/bin/clresolve "$PREFIX/bin/clresolve-detect"
    requirements:
      build: [python, pip]
      run:
        - if: linux
          then: __glibc >=2.17
    tests:
      - script: [clresolve-detect]
    about:
      summary: Detects the virtual packages __opencl, __opencl_fp64, __opencl_gpu and __opencl_gpu_fp64

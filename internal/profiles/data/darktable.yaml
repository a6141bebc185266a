# Source: its own code, read, and the release below, run.
schema: 1
name: darktable
version: 4.2.1
summary: Raw photo development
opencl:
  version: 1.2
  # It switches a CPU device off when it first sees one.
  device: [gpu, accelerator]
  features: __opencl_c_images
  memory: 800MiB
  # Its list differs between releases. These are in every one that was read.
  deny:
    - {version: beignet, reason: darktable refuses Beignet}
    - {version: pocl, reason: darktable refuses PoCL}
software:
  programs: [darktable, darktable-cli, darktable-cltest]
  without: fallback
  without_note: it develops on the CPU
  loader: {opens: [libOpenCL, libOpenCL.so, libOpenCL.so.1], key: opencl_library}
  takes: {by: all}
  skips_unfit: true
  choosing: order the devices under opencl_device_priority in darktablerc
  settings: {files: config/darktable/darktablerc}
  # darktable writes these itself after a start that failed, so they outlast the fault.
  off:
    - {key: opencl, matches: "false"}
    - {key: "clplatform_{platform}", matches: "false"}
    - {key: "cldevice_v4_{device}", matches: '(\S+ ){7}1 .*'}
    - {key: "cldevice_v5_{platform}{device}", matches: '(\S+ ){7}1 .*'}
  # It builds all of its kernels for the device, and processes no image.
  proof:
    command: darktable-cltest
    expect: 'is AVAILABLE and ENABLED|(?s)is AVAILABLE on this system.*enabled flag is ON'

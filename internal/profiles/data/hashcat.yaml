# Source: its own code, read, and the release below, run.
schema: 1
name: hashcat
version: 6.2.6
summary: Password recovery
opencl:
  extensions: [cl_khr_global_int32_base_atomics, cl_khr_byte_addressable_store]
  deny:
    - {version: mesa, reason: hashcat skips Clover unless --force is given}
    - {version: beignet, reason: hashcat skips Beignet unless --force is given}
    - {platform: Portable Computing Language, driver: "<1.5", reason: hashcat skips PoCL before 1.5}
    - {platform: NVIDIA CUDA, driver: "<440.64", reason: hashcat skips NVIDIA's drivers before 440.64}
    - {platform: AMD Accelerated, driver: "<1573", reason: hashcat skips AMD's old drivers}
software:
  programs: hashcat
  without: partial
  without_note: it runs only if CUDA, HIP or Metal works
  loader: {opens: [libOpenCL.so, libOpenCL.so.1]}
  # It drives a CPU through one driver, and through PoCL only if there is no other.
  takes: [{type: gpu, by: all}, {type: accelerator, by: all}, {type: cpu, vendors: [Intel, Advanced Micro Devices, Apple]}, {type: cpu}]
  skips_unfit: true
  choosing: pass -d with a number that hashcat -I shows
  # The digest is the MD5 of "abc".
  proof:
    command: [hashcat, -m, 0, -a, 3, -O, --potfile-disable, --backend-ignore-cuda, --backend-ignore-hip,
              900150983cd24fb0d6963f7d28e17f72, "?l?l?l"]
    expect: ['\* Device #\d+: (?P<device>.+), \d+/\d+ MB', "900150983cd24fb0d6963f7d28e17f72:abc"]

# Source: its own code, read, and the release below, run.
schema: 1
name: clpeak
version: 1.1.2
summary: Measures a device's peak speed
opencl: {loader: 1.2}
software:
  programs: clpeak
  conda: clpeak
  takes: {by: all}
  choosing: pass -p and -d with the numbers of the platform and the device
  # With no platform it still exits with 0.
  proof:
    command: [clpeak, --kernel-latency]
    expect: ["Device: (?P<device>.+)", 'Kernel launch latency : \d']

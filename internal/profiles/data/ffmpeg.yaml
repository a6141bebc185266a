# Source: its own code, read, and the release below, run.
schema: 1
name: ffmpeg
version: 5.1.9
summary: Video filters whose names end in _opencl
opencl: {features: __opencl_c_images, loader: 1.2}
software:
  programs: ffmpeg
  conda: ffmpeg
  plain_builds: {from: conda, instead: install your distribution's package}
  without: partial
  without_note: the filters whose names end in _opencl fail
  # It has no default where there are several devices. The proof names the first.
  takes: {first_platform: true}
  choosing: name the device by its numbers, as in -init_hw_device opencl=ocl:0.0, without which it refuses to choose
  # It blurs a plain grey frame, whose checksum must stay the same.
  proof:
    command: [ffmpeg, -nostdin, -v, verbose, -init_hw_device, "opencl=ocl:0.0", -filter_hw_device, ocl,
              -f, lavfi, -i, "color=c=0x404040:s=16x16:d=0.04",
              -vf, "format=gray,hwupload,avgblur_opencl,hwdownload,format=gray", -f, framecrc, "-"]
    expect: ['\] 0\.0: .+? / (?P<device>.+)', "256, 0x21e04000"]

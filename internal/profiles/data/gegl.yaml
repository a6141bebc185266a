# Source: its own code, read, and the release below, run.
schema: 1
name: gegl
version: 0.4.42
summary: The image library under GIMP
opencl: {features: __opencl_c_images}
software:
  programs: gegl
  without: fallback
  without_note: it computes on the CPU, and says nothing
  loader: {opens: libOpenCL.so.1}
  takes: []
  skips_unfit: true
  selectors:
    parts: {variable: GEGL_USE_OPENCL, fields: type}
    types: {gpu: [gpu, "yes"], cpu: cpu, accelerator: accelerator}
    set: chosen
  off: {variable: GEGL_USE_OPENCL, matches: "no", value: "no"}
  proof:
    command: [gegl, -o, unused.ppm, --, "gegl:color", "value=rgb(1,0,1)", "gegl:crop", width=1, height=1, "gegl:invert-linear",
              "gegl:ppm-save", path=-, rawformat=false, bitdepth=8]
    silent: true
    expect: '\b0 255 0\b'

schema: 1
name: gimp
version: 2.10.34
summary: Image editing
opencl: {features: __opencl_c_images}
software:
  untried: true
  programs: [gimp, gimp-2.10, gimp-3.0]
  without: fallback
  without_note: it computes on the CPU, and says nothing
  loader: {opens: libOpenCL.so.1}
  takes: []
  skips_unfit: true
  choosing: tick "Use OpenCL" in its preferences, which takes a GPU
  settings: {files: [config/GIMP/3.0/gimprc, config/GIMP/2.10/gimprc]}
  selectors: {parts: {key: use-opencl, fields: type}, types: {gpu: "yes"}, automatic: "no"}
  off: {variable: GEGL_USE_OPENCL, matches: "no", value: "no"}

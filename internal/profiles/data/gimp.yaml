# Source: Debian's 2.10.34 was run: it opens the loader only with the setting on, and GEGL_USE_OPENCL=no overrules that.
# No computation was tried. Its folders on Windows and macOS are from plugins' guides.
schema: 1
name: gimp
version: 2.10.34
summary: Image editing
opencl: {features: __opencl_c_images}
software:
  untried: true
  programs: [gimp, gimp-2.10, gimp-3.0, gimp-3.2]
  without: fallback
  without_note: it computes on the CPU, and says nothing
  loader: {opens: libOpenCL.so.1}
  takes: []
  skips_unfit: true
  choosing: start it with --show-playground, and tick "Use OpenCL" under Playground in its preferences, which takes a GPU
  settings:
    files:
      - config/GIMP/3.2/gimprc
      - home/AppData/Roaming/GIMP/3.2/gimprc
      - home/Library/Application Support/GIMP/3.2/gimprc
      - config/GIMP/3.0/gimprc
      - home/AppData/Roaming/GIMP/3.0/gimprc
      - home/Library/Application Support/GIMP/3.0/gimprc
      - config/GIMP/2.10/gimprc
      - home/AppData/Roaming/GIMP/2.10/gimprc
      - home/Library/Application Support/GIMP/2.10/gimprc
  selectors: {parts: {key: use-opencl, fields: type}, types: {gpu: "yes"}, automatic: "no"}
  off: {variable: GEGL_USE_OPENCL, matches: "no", value: "no"}

# Source: clij/clij-clearcl 2.5.0, gpu/JOCL 2.0.6, and the launchers in ImageJ's updater and others' scripts, read. conda-forge has no Fiji.
schema: 1
name: clij2
version: 2.5.3
summary: Image processing on the GPU in Fiji
opencl: {}
software:
  untried: true
  # Fiji's launchers, under the names that they have had.
  programs: [fiji, fiji-linux-x64, fiji-linux-arm64, fiji-windows-x64, fiji-windows-arm64, fiji-macos, fiji-macos-arm64, fiji-macos-x64,
             ImageJ-linux64, ImageJ-win64, ImageJ-macosx]
  file: plugins/clij2_-*.jar
  optional:
    opencl: {version: 1.2, features: __opencl_c_images}
    loss: it interpolates by nearest neighbour
  # CLIJ ships JOCL 2.0.5. Only 2.0.6 tries libOpenCL.so.1 too.
  loader: {opens: libOpenCL.so}
  takes: [{name_lacks: CPU}, {by: first}]
  choosing: 'start a macro with run("CLIJ2 Macro Extensions", "cl_device=[NAME]")'

schema: 1
name: clij2
version: 2.5.3
summary: Image processing on the GPU in Fiji
opencl: {}
software:
  untried: true
  # Fiji's launchers, under the names that they have had.
  programs: [fiji, fiji-linux-x64, fiji-windows-x64, ImageJ-linux64, ImageJ-win64, ImageJ-macosx]
  file: plugins/clij2_-*.jar
  optional:
    opencl: {version: 1.2, features: __opencl_c_images}
    loss: it interpolates by nearest neighbour
  # Today's JOCL tries both names. The one that CLIJ ships may try only the first.
  loader: {opens: [libOpenCL.so, libOpenCL.so.1]}
  takes: [{name_lacks: CPU}, {by: first}]
  choosing: 'start a macro with run("CLIJ2 Macro Extensions", "cl_device=[NAME]")'

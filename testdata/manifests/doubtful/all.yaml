schema: 1
name: a
version: 1.0.0
requires: {a: "*", b: "^1"}
conflicts: {b: "*"}
opencl:
  version: ">=2.0"
  extensions: [cl_khr_fp46, __opencl_c_images, cl_acme_teleport, cl_khr_subgroups]
  memory: 2
  any: [{local_memory: 32}, {allocation: 1, features: __opencl_c_subgroups}]
artifacts:
  - {id: first, url: a.tar.7z, sha256: 9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c9f2c}
  - id: second
    os: windows
    glibc: 2.28
    libstdcxx: 3.4.29
    opencl: {version: ">=4", loader: "=1.3", features: [__opencl_c_image]}
    url: b.zip
    sha256: 51ab51ab51ab51ab51ab51ab51ab51ab51ab51ab51ab51ab51ab51ab51ab51ab

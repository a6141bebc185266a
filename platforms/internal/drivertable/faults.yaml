# Known faults of drivers. An entry applies when all of its conditions hold. docs/contributing/driver-table.md explains the keys.
schema: 1
faults:
- family: clover
  problem: is known for kernels that hang or fail to build, and Mesa has removed it
- family: beignet
  problem: is known for failed builds and wrong results, and Intel has given it up
- family: pocl
  release: "<1.5"
  problem: is older than 1.5, and such releases are known to build kernels wrongly
- family: intel
  generation: alchemist
  kernel: ">=6.8, <6.10"
  problem: is known to hang or crawl on Arc A-series cards under Linux 6.8 and 6.9
  fix: update Linux to 6.10 or later
  kind: kernel-module
- family: rusticl
  when: beside
  beside: amd
  problem: has crashed programs that load it beside AMD's driver, such as DaVinci Resolve
- family: clover
  when: beside
  beside: amd
  problem: has crashed or misled programs that load it beside AMD's driver

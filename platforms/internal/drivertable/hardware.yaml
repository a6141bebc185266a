# Graphics hardware by generation. docs/contributing/driver-table.md explains the keys.
# The id ranges summarise pci.ids, Mesa's lists and Intel's; they are not vendors' promises.
# Names are tried from the top, so a narrow pattern goes above a wide one.
schema: 1
generations:
- id: nvidia-curie
  vendor: "10de"
  name: NVIDIA GeForce 7 or older GPU
  ids: 0001-0190 019f-03ff 0530-053f 07e0-07ff
  releases: {nvidia: "<=304"}
  module: closed
- id: nvidia-tesla
  vendor: "10de"
  name: NVIDIA Tesla-era GPU
  ids: 0191-019e 0400-042f 05e0-065f 06e0-07df 0800-0d8d 10c0-10d8
  names: gtx 2[6-9]?, gt 2[1-4]0, 8800, 9[468]00
  module: closed
  drivers: nvidia-340
  releases: {nvidia: "<=340"}
- id: fermi
  vendor: "10de"
  name: NVIDIA Fermi GPU
  ids: 06c0-06df 0dc0-0f06 1040-109b 1140 1200-1251
  names: gtx [45]??, gts 450, gt [45]??, tesla [cm]20??
  doubles: true
  module: closed
  drivers: nvidia-390
  releases: {nvidia: "<=390"}
- id: kepler
  vendor: "10de"
  name: NVIDIA Kepler GPU
  ids: 0fa0-103f 1180-11ff 1280-130b
  names: gtx 6[5-9]0, gtx 7[678]0, gt 7[12]0, tesla k[1248]0*, quadro k[456]000, quadro k2000, titan black
  doubles: true
  mesa: nouveau
  module: closed
  drivers: nvidia-470
  releases: {nvidia: "<=470"}
- id: maxwell
  vendor: "10de"
  name: NVIDIA Maxwell GPU
  ids: 1340-1436 1613-1676 174d-17fd
  names: gtx 750, gtx 9[5-8]?, gtx 9[5-8]?m, 9[34]0m*, tesla m[146]0, quadro m????*, gtx titan x
  doubles: true
  mesa: nouveau
  module: closed
  drivers: nvidia-580
  releases: {nvidia: "<=580"}
- id: pascal
  vendor: "10de"
  name: NVIDIA Pascal GPU
  ids: 15c2-15ff 1725-172f 1b00-1d56
  names: gtx 10?0, gt 10?0, tesla p[14]*, quadro p*, titan xp, mx[123][1-5]0
  doubles: true
  mesa: nouveau
  module: closed
  drivers: nvidia-580
  releases: {nvidia: "<=580"}
- id: volta
  vendor: "10de"
  name: NVIDIA Volta GPU
  ids: 1d81-1df6
  names: v100*, gv100, titan v
  doubles: true
  mesa: nouveau
  module: closed
  drivers: nvidia-580
  releases: {nvidia: "<=580"}
- id: turing
  vendor: "10de"
  name: NVIDIA Turing GPU
  ids: 1e02-1ff9 2182-21d1
  names: gtx 16?0, rtx 20[678]0, tesla t4, quadro rtx, titan rtx
  doubles: true
  mesa: nouveau
  drivers: nvidia
  releases: {nvidia: ">=410"}
  unconfirmed_releases: [nvidia]
- id: ampere
  vendor: "10de"
  name: NVIDIA Ampere GPU
  ids: 1af1 2080-20ff 2200-223f 2414-25fb
  names: rtx 30[5-9]0, rtx a*, nvidia a[134]0*
  doubles: true
  mesa: nouveau
  drivers: nvidia
  releases: {nvidia: ">=450"}
  unconfirmed_releases: [nvidia]
  later:
  - {ids: 2203 2207 220a 2414 2420 2460 24c7 24c9 24e0 2507-2508 2582-2584, releases: {nvidia: ">=510"}, unconfirmed_releases: [nvidia]}
- id: hopper
  vendor: "10de"
  name: NVIDIA Hopper GPU
  ids: 22a3 2302-23f0
  names: nvidia h[128]00, gh200
  doubles: true
  drivers: nvidia
  releases: {nvidia: ">=520"}
  unconfirmed_releases: [nvidia]
- id: ada
  vendor: "10de"
  name: NVIDIA Ada GPU
  ids: 2681-28f8
  names: rtx 40[5-9]0, nvidia l4*, ada generation
  doubles: true
  mesa: nouveau
  drivers: nvidia
  releases: {nvidia: ">=520"}
  unconfirmed_releases: [nvidia]
- id: blackwell
  vendor: "10de"
  name: NVIDIA Blackwell GPU
  ids: 2900-2f58 3180-3340
  names: rtx 50[5-9]0, blackwell, nvidia b[123]00
  doubles: true
  module: open
  drivers: nvidia-open
  releases: {nvidia: ">=570"}
- {id: nvidia-other, vendor: "10de", name: NVIDIA GPU, other: true, from: "1e00", mesa: nouveau, drivers: nvidia}

- id: r700
  vendor: "1002"
  name: AMD Radeon HD 4000 or older GPU
  ids: 3150-4751 4753-515d 515f-5fff 7100-72ff 7833-796f 9400-961f 9710-971f
- id: terascale
  vendor: "1002"
  name: AMD TeraScale GPU
  ids: 6700-677b 6840-684b 684d-6859 6880-68fe 9640-964f 9802-980a 9900-99a4
  names: cypress, juniper, redwood, cedar, cayman, barts, turks, caicos, loveland, beavercreek, devastator, aruba
  mesa: r600
  drivers: rusticl-r600
  windows: amd-terascale
- id: gcn1
  vendor: "1002"
  name: AMD GCN 1 GPU
  ids: 6600-6631 6660-666f 6780-679f 6800-683f 684c
  names: tahiti, pitcairn, capeverde, verde, oland, hainan, hd 7[89]?0, r9 2[78]0*
  doubles: true
  mesa: radeonsi
  drivers: rusticl
  windows: amd-legacy
  releases: {rusticl: ">=23.1"}
- id: gcn2
  vendor: "1002"
  name: AMD GCN 2 GPU
  ids: 1304-131d 6640-665f 67a0-67be 9830-985f
  names: hawaii, bonaire, kaveri, spectre, kabini, kalindi, mullins, r9 [23]90*
  doubles: true
  mesa: radeonsi
  drivers: rusticl
  windows: amd-legacy
  releases: {rusticl: ">=23.1"}
- id: gcn3
  vendor: "1002"
  name: AMD GCN 3 GPU
  ids: 6900-6907 6920-693b 7300 9874 98e4
  names: tonga, fiji, iceland, carrizo, stoney, r9 fury
  doubles: true
  mesa: radeonsi
  drivers: rusticl
  windows: amd-legacy
  releases: {amd: "<6", rusticl: ">=23.1"}
- id: polaris
  vendor: "1002"
  name: AMD Polaris GPU
  ids: 67c0-67ff 694c-694f 6980-699f 6fdf
  names: ellesmere, baffin, lexa, polaris*, gfx80[34], rx [45][5-9]0, pro 5[5-8]?x
  doubles: true
  mesa: radeonsi
  drivers: rusticl
  windows: amd
  releases: {amd: "<6", rusticl: ">=23.1"}
- id: ryzen
  vendor: "1002"
  name: AMD Ryzen integrated GPU
  ids: 1114 13c0 1506 150e 1586 15bf 15c8 15d8 15dd 15e7 1636 1638 163f 164c-164e 1681 1900-1902
  unconfirmed_ids: 13c0 1506 15bf 15c8 15d8 15e7 1636 163f 164c 164e 1900 1901
  names: raven*, picasso, renoir, cezanne, rembrandt, phoenix, gfx90[29c], gfx103[356], gfx1103, gfx115?
  doubles: true
  mesa: radeonsi
  drivers: rusticl rocm
  windows: amd
  releases: {rusticl: ">=23.1"}
  later:
  - {ids: 1114 150e 1586 1902, releases: {amd: ">=6.1", rusticl: ">=24.0"}, unconfirmed_releases: [amd, rusticl]}
- id: vega
  vendor: "1002"
  name: AMD Vega GPU
  ids: 66a0-66af 6860-687f 69a0-69af
  names: gfx90[06], vega[12]0, rx vega, radeon vii
  doubles: true
  mesa: radeonsi
  drivers: rocm rusticl
  windows: amd
  releases: {rusticl: ">=23.1"}
- id: rdna1
  vendor: "1002"
  name: AMD RDNA 1 GPU
  ids: 7310-7362
  names: gfx101?, navi1?, rx 5[3-7]00*
  doubles: true
  mesa: radeonsi
  drivers: rocm rusticl
  windows: amd
  releases: {rusticl: ">=23.1"}
- id: rdna2
  vendor: "1002"
  name: AMD RDNA 2 GPU
  ids: 73a1-73ef 73f1-73ff 7421-743f
  names: gfx103?, navi2?, rx 6[3-9]?0*
  doubles: true
  mesa: radeonsi
  drivers: rocm rusticl
  windows: amd
  releases: {amd: ">=4.1", rusticl: ">=23.1"}
  unconfirmed_releases: [amd]
- id: rdna3
  vendor: "1002"
  name: AMD RDNA 3 GPU
  ids: 73f0 7448-749f
  names: gfx110?, navi3?, rx 7[6-9]?0*
  doubles: true
  mesa: radeonsi
  drivers: rocm rusticl
  windows: amd
  releases: {amd: ">=5.3", rusticl: ">=23.1"}
  unconfirmed_releases: [amd]
- id: rdna4
  vendor: "1002"
  name: AMD RDNA 4 GPU
  ids: 7550-7590
  names: gfx120?, navi4?, rx 90?0
  doubles: true
  mesa: radeonsi
  drivers: rocm rusticl
  windows: amd
  releases: {amd: ">=6.4", rusticl: ">=25.0"}
  unconfirmed_releases: [amd]
- id: instinct
  vendor: "1002"
  name: AMD Instinct accelerator
  ids: 7388-7390 7408-7410 74a0-74bd
  names: gfx90[8a], gfx9[45]?, instinct
  doubles: true
  drivers: rocm
  later:
  - {ids: 74a0-74bd, releases: {amd: ">=6.0"}, unconfirmed_releases: [amd]}
- {id: amd-management, vendor: "1002", name: ATI server VGA, ids: 4752 515e, ignore: true}
- {id: amd-other, vendor: "1002", name: AMD GPU, other: true, mesa: radeonsi, drivers: rocm rusticl, windows: amd, releases: {rusticl: ">=23.1"}}

- id: gen6
  vendor: "8086"
  name: Intel Gen6 or older graphics
  ids: 0042-0126 08cf 0be0-0bef 1132 1240 2500-2eff 3577-358e 4100-410f 7120-7128 7800 8108-8109 8182 a000-a012
  names: hd graphics [23]000
  doubles: false
- id: gen7
  vendor: "8086"
  name: Intel Gen7 graphics
  ids: 0152-0176 0400-04ff 0a00-0a83 0a85-0aff 0c00-0dff 0f31-0f33
  names: hd graphics 2500, hd graphics 4[0246]00, graphics 5[012]00, ivybridge, haswell
  doubles: false
  drivers: beignet
  windows: intel-old
- {id: braswell, vendor: "8086", name: Intel Cherry Trail or Braswell graphics, ids: 22b0-22b3, drivers: beignet, windows: intel-old}
- id: gen8
  vendor: "8086"
  name: Intel Gen8 graphics
  ids: 1600-16ff
  names: gen8, broadwell, graphics 5[356]00, graphics 6[012]00
  doubles: true
  mesa: iris
  drivers: neo-legacy rusticl
  windows: intel-old
  releases: {intel: "<=24.35"}
- id: gen9
  vendor: "8086"
  name: Intel Gen9 graphics
  ids: 0a84 1900-19ff 1a84-1a85 3184-3185 3e90-3eaf 5900-59ff 5a84-5a85 87c0-87ca 9b00-9bff
  names: gen9, graphics [56][0-8]?, graphics p[56]30, skylake, kabylake
  doubles: true
  mesa: iris
  drivers: neo-legacy rusticl
  windows: intel-gen9
  releases: {intel: "<=24.35"}
- id: gen11
  vendor: "8086"
  name: Intel Gen11 graphics
  ids: 4500-4571 4e51-4e71 8a50-8a5f 9840-9841
  names: gen11, graphics g[147]
  doubles: false
  mesa: iris
  drivers: neo-legacy rusticl
  windows: intel-gen9
  releases: {intel: "<=24.35"}
- id: gen12
  vendor: "8086"
  name: Intel Xe (Gen12) graphics
  ids: 4600-46ff 4905-4909 4c00-4cff 9a00-9aff a700-a7ff
  names: gen12*, iris xe, uhd graphics 7[1357]0
  doubles: false
  mesa: iris
  drivers: neo rusticl
  windows: intel-gen12
  later:
  - {ids: 4905-4909, releases: {intel: ">20.13"}, unconfirmed_releases: [intel]}
  - {ids: 4c00-4cff, releases: {intel: ">20.35"}}
  - {ids: 46d3-46d4, releases: {intel: ">23.43"}, unconfirmed_releases: [intel]}
  - {ids: a7aa-a7ad, releases: {intel: ">22.43"}}
  - {ids: 46d0-46d2 a720-a721 a7a0-a7a9, releases: {intel: ">22.14"}}
  - {ids: 4600-46ff a700-a7ff, releases: {intel: ">=21.40"}, unconfirmed_releases: [intel]}
- id: alchemist
  vendor: "8086"
  name: Intel Arc A-series GPU
  ids: 4f80-4f8c 5690-56c2
  names: arc a[357]?0*, arc pro a*
  doubles: false
  mesa: iris
  drivers: neo rusticl
  windows: intel-arc
  releases: {intel: ">=22.28"}
  unconfirmed_releases: [intel]
  later:
  - {ids: 56ba-56bf 56c2, releases: {intel: ">22.43"}}
- {id: intel-max, vendor: "8086", name: Intel Data Center GPU Max, ids: 0b69 0b6e 0bd0-0bdb, names: gpu max, doubles: true, drivers: neo}
- id: meteor-lake
  vendor: "8086"
  name: Intel Meteor or Arrow Lake graphics
  ids: 7d00-7dff b640
  doubles: true
  mesa: iris
  drivers: neo rusticl
  windows: intel-arc
  releases: {intel: ">22.43", rusticl: ">=23.2"}
  unconfirmed_releases: [rusticl]
  later:
  - {ids: 7d41 7d51, releases: {intel: ">23.43"}, unconfirmed_releases: [rusticl]}
  - {ids: 7dd1 b640, releases: {intel: ">23.43"}, unconfirmed_releases: [intel, rusticl]}
- id: xe2
  vendor: "8086"
  name: Intel Xe2 or Xe3 GPU
  ids: 6400-64ff b080-b0b0 d740-d75f e200-e2ff fd80-fd81
  names: arc b[357]?0, arc pro b*, arc 1[34]0v
  doubles: true
  mesa: iris
  drivers: neo rusticl
  windows: intel-arc
  releases: {intel: ">=24.31", rusticl: ">=24.2"}
  unconfirmed_releases: [intel, rusticl]
  later:
  - {ids: e200-e2ff, releases: {intel: ">=24.45"}, unconfirmed_releases: [intel, rusticl]}
  - {ids: b080-b0b0 d740-d75f fd80-fd81, releases: {intel: ">=25", rusticl: ">=25.1"}, unconfirmed_releases: [intel, rusticl]}
- {id: intel-other, vendor: "8086", name: Intel GPU, other: true, mesa: iris, drivers: neo rusticl, windows: intel-arc}

# GPUs that are not on PCI, by the start of their device-tree name.
- {id: apple, name: Apple silicon GPU, compatible: "apple,agx", names: "apple m[1-9]*", doubles: false, mesa: asahi, drivers: rusticl, releases: {rusticl: ">=23.3"}}
- {id: mali-utgard, name: Arm Mali-400 GPU, compatible: "arm,mali-400 arm,mali-450"}
- {id: mali, name: Arm Mali GPU, compatible: "arm,mali", names: mali, mesa: panfrost, drivers: rusticl mali,
   by_kernel_driver: {mali: mali, panfrost: rusticl, panthor: rusticl}}
- {id: adreno, name: Qualcomm Adreno GPU, compatible: "qcom,adreno", names: "adreno, fd[67]??", mesa: freedreno, drivers: rusticl, windows: clon12, releases: {rusticl: ">=25.2"}}
- {id: powervr, name: Imagination PowerVR GPU, compatible: "img,", names: powervr, drivers: powervr}
- {id: videocore, name: Raspberry Pi GPU, compatible: "brcm,2711-v3d brcm,2712-v3d", names: v3d, mesa: v3d, drivers: rusticl, releases: {rusticl: ">=24.2"}, unconfirmed_releases: [rusticl]}

# Adapters that only draw a console.
- {id: aspeed, vendor: "1a03", name: ASPEED management VGA, other: true, ignore: true}
- {id: matrox, vendor: "102b", name: Matrox management VGA, other: true, ignore: true}
- {id: huawei, vendor: "19e5", name: Huawei management VGA, ids: "1711", ignore: true}
- {id: xgi, vendor: "18ca", name: XGI management VGA, other: true, ignore: true}
- {id: siliconmotion, vendor: "126f", name: Silicon Motion VGA, other: true, ignore: true}
- {id: cirrus, vendor: "1013", name: Cirrus virtual VGA, other: true, ignore: true}
- {id: qemu, vendor: "1234", name: QEMU virtual VGA, other: true, ignore: true}
- {id: qxl, vendor: "1b36", name: QXL virtual VGA, other: true, ignore: true}
- {id: virtio, vendor: "1af4", name: Virtio virtual GPU, other: true, ignore: true}
- {id: vmware, vendor: "15ad", name: VMware virtual VGA, other: true, ignore: true}
- {id: virtualbox, vendor: "80ee", name: VirtualBox virtual VGA, other: true, ignore: true}
- {id: parallels, vendor: "1ab8", name: Parallels virtual VGA, other: true, ignore: true}
- {id: hyperv, vendor: "1414", name: Microsoft virtual adapter, other: true, ignore: true}
- {id: amazon, vendor: "1d0f", name: Amazon virtual VGA, other: true, ignore: true}
- {id: google, vendor: "1ae0", name: Google virtual VGA, other: true, ignore: true}

# Source: its own code, read, and the release below, run.
schema: 1
name: openmm
version: 8.6.1
summary: Molecular dynamics
opencl:
  version: 1.2
  device: [gpu, cpu]
  work_group: 32
  deny: {platform: Apple, name: CPU, reason: OpenMM skips Apple's CPU device}
software:
  modules: openmm
  conda: openmm
  pip: openmm
  without: fallback
  without_note: it takes another of its platforms, and says nothing
  optional:
    - {opencl: {double: true}, loss: mixed and double precision fail}
    - opencl: {deny: [{platform: Portable Computing Language}, {platform: rusticl}, {platform: Clover}]}
      loss: OpenMM does not support the driver, and warns that results may be wrong
  takes:
    - {type: gpu, vendors: [NVIDIA, Advanced Micro Devices, Apple, Intel], by: speed}
    - {vendors: [NVIDIA, Advanced Micro Devices, Apple, Intel], by: speed}
    - {type: gpu, by: speed}
    - {by: speed}
  skips_unfit: true
  choosing: set the properties OpenCLPlatformIndex and DeviceIndex
  proof:
    python: |
      import openmm
      system, bond = openmm.System(), openmm.HarmonicBondForce()
      bond.addBond(system.addParticle(1), system.addParticle(1), 1, 2)
      system.addForce(bond)
      platform = openmm.Platform.getPlatformByName("OpenCL")
      context = openmm.Context(system, openmm.VerletIntegrator(0.001), platform)
      context.setPositions([(0, 0, 0), (3, 0, 0)])
      print("device:", platform.getPropertyValue(context, "DeviceName"))
      energy = context.getState(getEnergy=True).getPotentialEnergy()
      print("energy: %.2f" % (energy / energy.unit))
    expect: ["device: (?P<device>.+)", 'energy: 4\.00']

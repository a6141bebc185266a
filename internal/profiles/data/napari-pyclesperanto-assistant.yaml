# Source: conda-forge's 0.22.1, read.
schema: 1
name: napari-pyclesperanto-assistant
version: 0.22.1
summary: napari's panel for clesperanto
software:
  untried: true
  based_on: pyclesperanto-prototype
  modules: napari_pyclesperanto_assistant
  conda: napari-pyclesperanto-assistant
  pip: napari-pyclesperanto-assistant
  choosing: pick the device in its GPU selection widget

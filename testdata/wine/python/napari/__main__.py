"""Blurs one bright pixel with each installed plugin."""

from importlib import import_module
from importlib.metadata import entry_points

import numpy

for plugin in entry_points(group="napari.manifest"):
    blur = import_module(plugin.module).blur
    print("blurred:", blur(numpy.pad([[9.0]], 2))[1, 1], "on", import_module("pyopencl").create_some_context(False).device.name)

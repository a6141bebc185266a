"""Stands in for napari, which needs OpenGL."""

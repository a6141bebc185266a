"""As much of pyopencl as its proof and the bundle's plugin use. conda-forge's Windows build cannot be had in CI."""

import os
from ctypes import CDLL, byref, c_char_p, c_size_t, c_uint
from types import SimpleNamespace

# As with the real extension module, this fails where Windows finds no OpenCL.dll.
core = CDLL(os.path.join(os.path.dirname(__file__), "core.dll"))
core.take.restype = c_char_p


def create_some_context(interactive):
    indexes, bus = [*os.environ.get("PYOPENCL_CTX", "0").split(":"), 0], c_uint()
    name = core.take(int(indexes[0]), int(indexes[1]), byref(bus))
    if not name:
        raise RuntimeError("clGetPlatformIDs failed: PLATFORM_NOT_FOUND_KHR")
    return SimpleNamespace(device=SimpleNamespace(name=name.decode(), bus=bus.value))


def CommandQueue(context):
    return context


class Program:
    def __init__(self, context, source):
        self.source = source.encode()

    def build(self):
        return self

    def __getattr__(self, name):
        def launch(queue, shape, group, source, result, number):
            items, size = (c_size_t * len(shape))(*shape), c_size_t(source.nbytes)
            if error := core.run(self.source, name.encode(), len(shape), items, size, source.ctypes, result.ctypes, int(number)):
                raise RuntimeError(f"OpenCL error {error}")

        return launch

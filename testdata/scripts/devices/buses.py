"""Prints the PCI bus of each GPU that the loader in the first argument shows."""

import sys
from ctypes import CDLL, byref, c_size_t, c_uint, c_uint64, c_void_p
cl, platforms, devices, address, buses = CDLL(sys.argv[1]), (c_void_p * 4)(), (c_void_p * 4)(), (c_uint * 4)(), []
cl.clGetPlatformIDs(4, platforms, None)
for platform in filter(None, platforms):
    count = c_uint()
    cl.clGetDeviceIDs(c_void_p(platform), c_uint64(4), 4, devices, byref(count))
    buses += [cl.clGetDeviceInfo(c_void_p(d), 0x410F, c_size_t(16), address, None) or address[1] for d in devices[: count.value]]
print(buses)

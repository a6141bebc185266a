"""Prints the PCI bus of each GPU that a loader shows. The first argument names the loader."""

import sys
from ctypes import CDLL, byref, c_size_t, c_uint, c_uint64, c_void_p

cl = CDLL(sys.argv[1])
platforms, devices, address, buses = (c_void_p * 4)(), (c_void_p * 4)(), (c_uint * 4)(), []
cl.clGetPlatformIDs(4, platforms, None)
for platform in filter(None, platforms):
    count = c_uint()
    cl.clGetDeviceIDs(c_void_p(platform), c_uint64(4), 4, devices, byref(count))
    for device in devices[: count.value]:
        cl.clGetDeviceInfo(c_void_p(device), 0x410F, c_size_t(16), address, None)
        buses.append(address[1])
print(buses)

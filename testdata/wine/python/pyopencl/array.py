from . import Program

TIMES = "kernel void times(global float *x, global float *y, int n) { y[get_global_id(0)] = x[get_global_id(0)] * n; }"


class Array:
    def __init__(self, data):
        self.data, self.shape = data.copy(), data.shape

    def __mul__(self, factor):
        result = empty_like(self)
        Program(None, TIMES).times(None, self.shape, None, self.data, result.data, factor)
        return result

    def get(self):
        return self.data


def to_device(queue, data):
    return Array(data)


def empty_like(other):
    return Array(other.data * 0)

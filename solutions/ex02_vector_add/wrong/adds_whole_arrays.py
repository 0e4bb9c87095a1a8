# Expect compile-error: a + b would allocate an array.
from numba import cuda


@cuda.jit
def vector_add(a, b, c, n):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < n:
        c[i] = (a + b)[i]

# Expect out-of-bounds: the spare threads of the last block run past the end.
from numba import cuda


@cuda.jit
def vector_add(a, b, c, n):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    c[i] = a[i] + b[i]

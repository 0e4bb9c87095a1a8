# Expect wrong-result: every block adds the first 256 elements.
from numba import cuda


@cuda.jit
def vector_add(a, b, c, n):
    i = cuda.threadIdx.x
    if i < n:
        c[i] = a[i] + b[i]

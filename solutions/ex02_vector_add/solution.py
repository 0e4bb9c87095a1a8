from numba import cuda


@cuda.jit
def vector_add(a, b, c, n):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x  # cuda.grid(1) is short for this
    if i < n:  # the last block may reach past the end
        c[i] = a[i] + b[i]

# Expect shared-race: a sum is overwritten before it has been read.

from numba import cuda, float32

BLOCK = 256


@cuda.jit
def kogge_stone(x, y, n):
    s = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)

    total = x[i] if i < n else float32(0)

    stride = 1
    while stride < BLOCK:
        s[t] = total
        cuda.syncthreads()
        if t >= stride:
            total += s[t - stride]
        stride *= 2

    if i < n:
        y[i] = total

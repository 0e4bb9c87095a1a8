# Expect over-budget: right, but nearly every place is written in every step.

from numba import cuda, float32

BLOCK = 256
TILE = 2 * BLOCK


@cuda.jit
def brent_kung(x, y, n):
    s = cuda.shared.array(TILE, float32)
    t = cuda.threadIdx.x
    start = cuda.blockIdx.x * TILE

    for p in range(t, TILE, BLOCK):
        s[p] = x[start + p] if start + p < n else float32(0)

    stride = 1
    while stride < TILE:
        cuda.syncthreads()
        low = s[t - stride] if t >= stride else float32(0)
        high = s[t + BLOCK - stride]
        cuda.syncthreads()
        if t >= stride:
            s[t] += low
        s[t + BLOCK] += high
        stride *= 2

    cuda.syncthreads()
    for p in range(t, TILE, BLOCK):
        if start + p < n:
            y[start + p] = s[p]

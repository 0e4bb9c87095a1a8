# Expect shared-race: a place is stored before another thread has finished it.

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
        place = 2 * stride * t + 2 * stride - 1
        if place < TILE:
            s[place] += s[place - stride]
        stride *= 2

    stride = TILE // 4
    while stride > 0:
        cuda.syncthreads()
        place = 2 * stride * t + 3 * stride - 1
        if place < TILE:
            s[place] += s[place - stride]
        stride //= 2

    for p in range(t, TILE, BLOCK):
        if start + p < n:
            y[start + p] = s[p]

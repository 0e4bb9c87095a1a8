# Expect barrier-divergence: a break leaves the loop early just as its range did.

from numba import cuda, float32

BLOCK = 256


@cuda.jit
def roughness(heights, result, columns):
    tile = cuda.shared.array(BLOCK, float32)
    sums = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    start = cuda.blockIdx.x * columns

    own = float32(0)
    for first in range(0, columns, BLOCK):
        i = first + t
        if i >= columns:
            break
        tile[t] = heights[start + i]
        cuda.syncthreads()
        if 0 < i < columns:
            previous = tile[t - 1] if t > 0 else heights[start + i - 1]
            own += abs(tile[t] - previous)
        cuda.syncthreads()

    sums[t] = own
    stride = BLOCK // 2
    while stride > 0:
        cuda.syncthreads()
        if t < stride:
            sums[t] += sums[t + stride]
        stride //= 2
    if t == 0:
        result[cuda.blockIdx.x] = sums[0]

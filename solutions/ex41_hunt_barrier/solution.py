from numba import cuda, float32

BLOCK = 256


@cuda.jit
def roughness(heights, result, columns):
    tile = cuda.shared.array(BLOCK, float32)
    sums = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    start = cuda.blockIdx.x * columns

    # Walk along the row, a tile at a time.
    # The loop's range does not depend on t, so every thread goes round equally often. A thread
    # past the end of the row skips the work, but not the barriers.
    own = float32(0)
    for first in range(0, columns, BLOCK):
        i = first + t
        if i < columns:
            tile[t] = heights[start + i]
        cuda.syncthreads()
        if 0 < i < columns:
            # The height before a tile's first is not in the tile.
            previous = tile[t - 1] if t > 0 else heights[start + i - 1]
            own += abs(tile[t] - previous)
        cuda.syncthreads()

    # Add up the threads' sums.
    sums[t] = own
    stride = BLOCK // 2
    while stride > 0:
        cuda.syncthreads()
        if t < stride:
            sums[t] += sums[t + stride]
        stride //= 2
    if t == 0:
        result[cuda.blockIdx.x] = sums[0]

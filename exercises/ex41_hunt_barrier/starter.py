"""ex41: hunt a barrier bug.

Each block of 256 threads measures how rough one row of heights is: it adds up the sizes of the
steps, up or down, from each height to the next.

This kernel is complete, and its output looks reasonable, but it has a bug. Grade it as it is, read
the report, and mend it.

Check your answer with: course grade ex41 --track numba
"""

from numba import cuda, float32

BLOCK = 256


@cuda.jit
def roughness(heights, result, columns):
    tile = cuda.shared.array(BLOCK, float32)
    sums = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    start = cuda.blockIdx.x * columns

    # Walk along the row, a tile at a time.
    own = float32(0)
    for i in range(t, columns, BLOCK):
        tile[t] = heights[start + i]
        cuda.syncthreads()
        if i > 0:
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

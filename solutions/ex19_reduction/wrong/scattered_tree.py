# Expect over-budget: right, but every warp keeps working for a few of its lanes.

from numba import cuda, float32

BLOCK = 256


@cuda.jit
def reduce_sum(x, total, n):
    s = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x

    own = float32(0)
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        own += x[i]
    s[t] = own

    stride = 1
    while stride < BLOCK:
        cuda.syncthreads()
        if t % (2 * stride) == 0:
            s[t] += s[t + stride]
        stride *= 2

    if t == 0:
        cuda.atomic.add(total, 0, s[0])

from numba import cuda, float32

BLOCK = 256


@cuda.jit
def reduce_sum(x, total, n):
    s = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x

    # Nearly all the additions happen here, with every lane busy and no barrier.
    own = float32(0)
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        own += x[i]
    s[t] = own

    # The working threads are always the first ones, so whole warps drop out together.
    stride = BLOCK // 2
    while stride > 0:
        cuda.syncthreads()
        if t < stride:
            s[t] += s[t + stride]
        stride //= 2

    # Blocks finish in any order, and may finish together.
    if t == 0:
        cuda.atomic.add(total, 0, s[0])

from numba import cuda, float32

BLOCK = 256
TILE = 2 * BLOCK


@cuda.jit
def brent_kung(x, y, n):
    s = cuda.shared.array(TILE, float32)
    t = cuda.threadIdx.x
    start = cuda.blockIdx.x * TILE

    # Places t and t + BLOCK, not 2t and 2t + 1: a warp then loads 32 neighbours at a time.
    for p in range(t, TILE, BLOCK):
        s[p] = x[start + p] if start + p < n else float32(0)

    # Up. Thread t takes the step's t-th place, so the busy threads fill the first warps.
    stride = 1
    while stride < TILE:
        cuda.syncthreads()
        place = 2 * stride * t + 2 * stride - 1
        if place < TILE:
            s[place] += s[place - stride]
        stride *= 2

    # Down. Each place adds the finished one just before the stretch that it has summed.
    stride = TILE // 4
    while stride > 0:
        cuda.syncthreads()
        place = 2 * stride * t + 3 * stride - 1
        if place < TILE:
            s[place] += s[place - stride]
        stride //= 2

    cuda.syncthreads()  # other threads finished the places that this one stores
    for p in range(t, TILE, BLOCK):
        if start + p < n:
            y[start + p] = s[p]

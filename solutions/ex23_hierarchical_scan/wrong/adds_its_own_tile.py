# Expect wrong-result: sums[b] includes tile b.

from numba import cuda, int32

BLOCK = 256


@cuda.jit(device=True)
def block_scan(value):
    s = cuda.shared.array(BLOCK, int32)
    t = cuda.threadIdx.x
    stride = 1
    while stride < cuda.blockDim.x:
        s[t] = value
        cuda.syncthreads()
        if t >= stride:
            value += s[t - stride]
        cuda.syncthreads()
        stride *= 2
    return value


@cuda.jit
def scan_tiles(x, y, totals, n):
    i = cuda.grid(1)

    total = block_scan(x[i] if i < n else 0)
    if i < n:
        y[i] = total

    if cuda.threadIdx.x == cuda.blockDim.x - 1:
        totals[cuda.blockIdx.x] = total


@cuda.jit
def add_sums(y, sums, n):
    i = cuda.grid(1)

    if cuda.blockIdx.x > 0 and i < n:
        y[i] += sums[cuda.blockIdx.x]

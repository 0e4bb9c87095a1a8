# Expect over-budget: right, but every block reads all that comes before it.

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
def chained_scan(x, y, ticket, sums, ready, n):
    shared_tile = cuda.shared.array(1, int32)
    carry = cuda.shared.array(1, int32)
    t = cuda.threadIdx.x

    if t == 0:
        shared_tile[0] = cuda.atomic.add(ticket, 0, 1)
    cuda.syncthreads()
    tile = shared_tile[0]

    i = tile * BLOCK + t
    total = block_scan(x[i] if i < n else 0)

    before = 0
    for j in range(t, tile * BLOCK, BLOCK):
        before += x[j]
    before = block_scan(before)
    if t == BLOCK - 1:
        carry[0] = before
    cuda.syncthreads()

    if i < n:
        y[i] = carry[0] + total

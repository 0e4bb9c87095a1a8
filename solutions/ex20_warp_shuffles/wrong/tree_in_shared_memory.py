# Expect over-budget: right, but every step goes through memory and a barrier.

from numba import cuda, float32

BLOCK = 256


@cuda.jit
def dot_product(a, b, total, n):
    sums = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x

    own = float32(0)
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        own += a[i] * b[i]

    sums[t] = own
    stride = BLOCK // 2
    while stride > 0:
        cuda.syncthreads()
        if t < stride:
            sums[t] += sums[t + stride]
        stride //= 2
    if t == 0:
        cuda.atomic.add(total, 0, sums[0])

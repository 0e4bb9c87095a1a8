# Expect shared-race: a step reads sums that the step before may not have made.
from numba import cuda, float32

BLOCK = 256


@cuda.jit
def block_sum(x, partial, n):
    s = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)

    s[t] = x[i] if i < n else float32(0)

    cuda.syncthreads()
    stride = BLOCK // 2
    while stride > 0:
        if t < stride:
            s[t] += s[t + stride]
        stride //= 2

    if t == 0:
        partial[cuda.blockIdx.x] = s[0]

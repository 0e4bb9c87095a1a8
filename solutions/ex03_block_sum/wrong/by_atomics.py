# Expect over-budget: right, but the additions take turns.
from numba import cuda, float32


@cuda.jit
def block_sum(x, partial, n):
    s = cuda.shared.array(1, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)
    if t == 0:
        s[0] = 0
    cuda.syncthreads()
    if i < n:
        cuda.atomic.add(s, 0, x[i])
    cuda.syncthreads()
    if t == 0:
        partial[cuda.blockIdx.x] = s[0]

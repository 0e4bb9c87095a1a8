# Expect over-budget: right, but no thread reuses another's sum.

from numba import cuda, float32

BLOCK = 256


@cuda.jit
def kogge_stone(x, y, n):
    s = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)

    total = x[i] if i < n else float32(0)

    s[t] = total
    cuda.syncthreads()
    for j in range(t):
        total += s[j]

    if i < n:
        y[i] = total

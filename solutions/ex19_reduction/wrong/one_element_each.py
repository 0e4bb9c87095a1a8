# Expect wrong-result: the grid has fewer threads than x has elements.

from numba import cuda, float32

BLOCK = 256


@cuda.jit
def reduce_sum(x, total, n):
    s = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x

    i = cuda.grid(1)
    s[t] = x[i] if i < n else float32(0)

    stride = BLOCK // 2
    while stride > 0:
        cuda.syncthreads()
        if t < stride:
            s[t] += s[t + stride]
        stride //= 2

    if t == 0:
        cuda.atomic.add(total, 0, s[0])

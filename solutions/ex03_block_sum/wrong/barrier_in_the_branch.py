# Expect barrier-divergence: idle threads wait at another barrier.
from numba import cuda, float32

BLOCK = 256


@cuda.jit
def block_sum(x, partial, n):
    s = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)

    s[t] = x[i] if i < n else float32(0)

    stride = BLOCK // 2
    while stride > 0:
        if t < stride:
            cuda.syncthreads()
            s[t] += s[t + stride]
        else:
            cuda.syncthreads()
        stride //= 2

    if t == 0:
        partial[cuda.blockIdx.x] = s[0]

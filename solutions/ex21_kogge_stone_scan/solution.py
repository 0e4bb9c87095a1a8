from numba import cuda, float32

BLOCK = 256


@cuda.jit
def kogge_stone(x, y, n):
    s = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)

    # The thread's own sum stays in a register. Shared memory only shows it to the others.
    total = x[i] if i < n else float32(0)

    stride = 1
    while stride < BLOCK:
        s[t] = total
        cuda.syncthreads()  # every sum is there to be read
        if t >= stride:
            total += s[t - stride]
        cuda.syncthreads()  # every sum has been read, and may be overwritten
        stride *= 2

    if i < n:
        y[i] = total

from numba import cuda, float32

BLOCK = 256


@cuda.jit
def block_sum(x, partial, n):
    s = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)

    # Zero changes no sum, so the tree below needs no special case for the last block.
    s[t] = x[i] if i < n else float32(0)

    stride = BLOCK // 2
    while stride > 0:
        # Outside the `if`: the threads that are done must still arrive.
        cuda.syncthreads()
        if t < stride:
            s[t] += s[t + stride]
        stride //= 2

    # Thread 0 made the last sum itself, so it need not wait for anyone.
    if t == 0:
        partial[cuda.blockIdx.x] = s[0]

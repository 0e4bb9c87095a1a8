# Expect global-race: each block walks over the next one's elements.

from numba import cuda


@cuda.jit
def saxpy(a, x, y, handled, n):
    thread = cuda.grid(1)
    stride = cuda.blockDim.x

    count = 0
    for i in range(thread, n, stride):
        y[i] = a * x[i] + y[i]
        count += 1
    handled[thread] = count

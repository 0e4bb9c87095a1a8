# Expect over-budget: right, but a warp's threads work far apart.

from numba import cuda


@cuda.jit
def saxpy(a, x, y, handled, n):
    thread = cuda.grid(1)
    share = (n + cuda.gridsize(1) - 1) // cuda.gridsize(1)

    count = 0
    for i in range(thread * share, min(n, (thread + 1) * share)):
        y[i] = a * x[i] + y[i]
        count += 1
    handled[thread] = count

from numba import cuda


@cuda.jit
def saxpy(a, x, y, handled, n):
    thread = cuda.grid(1)
    stride = cuda.gridsize(1)  # every thread of every block

    # The range is also the guard: it is empty for a thread that starts past the end.
    count = 0
    for i in range(thread, n, stride):
        y[i] = a * x[i] + y[i]
        count += 1
    handled[thread] = count

# Expect out-of-bounds: it is the element that must be below n, not the thread.

from numba import cuda, float32

BLOCK = 256


@cuda.jit(device=True)
def polynomial(x, coefficients, terms):
    value = float32(0)
    for k in range(terms):
        value = value * x + coefficients[k]
    return value


@cuda.jit(device=True)
def nearest(x, marks, terms):
    distance = abs(x - marks[0])
    for k in range(1, terms):
        distance = min(distance, abs(x - marks[k]))
    return distance


@cuda.jit
def two_jobs(x, coefficients, marks, y, n, terms):
    half = cuda.threadIdx.x // (BLOCK // 2)
    place = cuda.threadIdx.x % (BLOCK // 2)
    i = cuda.blockIdx.x * BLOCK + 2 * place + half

    if cuda.grid(1) < n:
        if i % 2 == 0:
            y[i] = polynomial(x[i], coefficients, terms)
        else:
            y[i] = nearest(x[i], marks, terms)

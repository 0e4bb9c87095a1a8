# Expect over-budget: right, but every warp splits and runs both jobs.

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
    i = cuda.grid(1)

    if i < n:
        if i % 2 == 0:
            y[i] = polynomial(x[i], coefficients, terms)
        else:
            y[i] = nearest(x[i], marks, terms)

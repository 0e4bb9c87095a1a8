# Expect over-budget: right, but every pixel costs a global atomic.

from numba import cuda


@cuda.jit
def histogram_private(pixels, counts, n):
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        cuda.atomic.add(counts, pixels[i], 1)

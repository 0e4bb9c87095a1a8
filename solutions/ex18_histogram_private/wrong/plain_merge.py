# Expect global-race: every block adds to the same counts.

from numba import cuda, int32

BINS = 256


@cuda.jit
def histogram_private(pixels, counts, n):
    bins = cuda.shared.array(BINS, int32)

    for level in range(cuda.threadIdx.x, BINS, cuda.blockDim.x):
        bins[level] = 0
    cuda.syncthreads()

    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        cuda.atomic.add(bins, pixels[i], 1)
    cuda.syncthreads()

    for level in range(cuda.threadIdx.x, BINS, cuda.blockDim.x):
        if bins[level] != 0:
            counts[level] += bins[level]

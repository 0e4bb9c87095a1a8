from numba import cuda, int32

BINS = 256


@cuda.jit
def histogram_private(pixels, counts, n):
    bins = cuda.shared.array(BINS, int32)

    for level in range(cuda.threadIdx.x, BINS, cuda.blockDim.x):
        bins[level] = 0
    cuda.syncthreads()  # nobody counts into a bin that is yet to be cleared

    # The block's threads share these bins, so the additions must still be atomic.
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        cuda.atomic.add(bins, pixels[i], 1)
    cuda.syncthreads()  # the block's counts are final

    for level in range(cuda.threadIdx.x, BINS, cuda.blockDim.x):
        if bins[level] != 0:
            cuda.atomic.add(counts, level, bins[level])

import math

from numba import cuda, float32

BLOCK = 256
EPSILON = 1e-5


@cuda.jit(device=True)
def block_total(s, value):
    """Every thread of the block calls this, and gets the sum of all their values."""
    t = cuda.threadIdx.x
    s[t] = value
    cuda.syncthreads()
    stride = BLOCK // 2
    while stride > 0:
        if t < stride:
            s[t] += s[t + stride]
        cuda.syncthreads()
        stride //= 2
    # The next call overwrites s[0]. Thread 0 must not get there before everyone has read it.
    total = s[0]
    cuda.syncthreads()
    return total


@cuda.jit
def standardize(x, out, columns):
    s = cuda.shared.array(BLOCK, float32)
    start = cuda.blockIdx.x * columns

    own = float32(0)
    for i in range(cuda.threadIdx.x, columns, BLOCK):
        own += x[start + i]
    mean = block_total(s, own) / float32(columns)

    squares = float32(0)
    for i in range(cuda.threadIdx.x, columns, BLOCK):
        distance = x[start + i] - mean
        squares += distance * distance
    spread = math.sqrt(block_total(s, squares) / float32(columns) + float32(EPSILON))

    for i in range(cuda.threadIdx.x, columns, BLOCK):
        out[start + i] = (x[start + i] - mean) / spread

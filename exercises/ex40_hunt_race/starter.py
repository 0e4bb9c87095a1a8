"""ex40: hunt a race.

Each block of 256 threads standardizes one row of x: it subtracts the row's mean, and divides by the
square root of its variance plus EPSILON.

This kernel is complete, and its output looks reasonable, but it has a bug. Grade it as it is, read
the report, and mend it.

Check your answer with: course grade ex40 --track numba
"""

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
    return s[0]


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

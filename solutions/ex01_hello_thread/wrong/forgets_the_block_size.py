# Expect wrong-result: a block is two threads wide, not one.

from numba import cuda


@cuda.jit
def hello():
    block_x, block_y = cuda.blockIdx.x, cuda.blockIdx.y
    x, y = cuda.threadIdx.x, cuda.threadIdx.y

    column = block_x + x
    row = block_y + y
    print("block", block_x, block_y, "thread", x, y, "column", column, "row", row)

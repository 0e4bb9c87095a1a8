from numba import cuda


@cuda.jit
def hello():
    block_x, block_y = cuda.blockIdx.x, cuda.blockIdx.y
    x, y = cuda.threadIdx.x, cuda.threadIdx.y

    # Skip the threads of the blocks that come before this one, then count on within it.
    column = block_x * cuda.blockDim.x + x
    row = block_y * cuda.blockDim.y + y
    print("block", block_x, block_y, "thread", x, y, "column", column, "row", row)

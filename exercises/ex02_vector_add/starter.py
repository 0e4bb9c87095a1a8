"""ex02: add two vectors.

Set c[i] = a[i] + b[i] for every i below n, with one thread for each element.

The launch has 256 threads in a block, and enough blocks to cover n. A thread finds its element from
cuda.blockIdx.x, cuda.blockDim.x and cuda.threadIdx.x. When n is no multiple of 256, the last block
has threads to spare, and those must touch nothing.

Check your answer with: course grade ex02 --track numba
"""

from numba import cuda


@cuda.jit
def vector_add(a, b, c, n):
    # TODO: work out this thread's index, and add that one pair of elements.
    pass

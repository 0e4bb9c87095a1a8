"""ex33: run a convolution layer.

All arrays are flat and row-major. x is N by C by H by W, weights is F by C by K by K, and y is N
by F by (H - K + 1) by (W - K + 1). An output is its filter's bias plus the products of the
filter with the K by K window of every channel, or 0 if that is negative. The window's top left
corner has the output's own row and column.

A block of 16 by 16 threads computes one tile of one output map. blockIdx.z is the image,
blockIdx.y the filter, and blockIdx.x numbers the map's tiles, row by row.

Check your answer with: course grade ex33 --track numba
"""

from numba import cuda, float32  # noqa: F401

TILE = 16


@cuda.jit
def conv_layer(x, weights, bias, y, C, H, W, F, K):
    # TODO: find this thread's image, filter, row and column. Is it inside the map?

    # TODO: add up the bias and the products over all channels and the K by K window.

    # TODO: store the result, or 0 if it is negative.
    pass

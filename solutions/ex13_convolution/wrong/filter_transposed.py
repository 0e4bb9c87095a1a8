# Expect wrong-result: the filter's first index is its row.

import numpy as np
from numba import cuda, float32

RADIUS = 2
SIDE = 2 * RADIUS + 1
FILTER = np.array(
    [
        [-1, -2, -3, -1, 1],
        [-2, -4, -6, 2, 3],
        [-3, -5, 8, 6, 2],
        [-1, 3, 7, 4, 1],
        [1, 2, 3, 1, -2],
    ],
    dtype=np.float32,
)


@cuda.jit
def convolve(image, weights, out, height, width):
    table = cuda.const.array_like(FILTER)
    column, row = cuda.grid(2)
    if row >= height or column >= width:
        return

    total = float32(0)
    for i in range(SIDE):
        for j in range(SIDE):
            r, c = row + i - RADIUS, column + j - RADIUS
            if 0 <= r < height and 0 <= c < width:
                total += table[j, i] * image[r * width + c]
    out[row * width + column] = total

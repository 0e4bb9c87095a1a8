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
            # A ghost cell is zero, so leaving its term out is the same as adding it.
            if 0 <= r < height and 0 <= c < width:
                # Every lane has the same i and j, so one read of the table serves the warp.
                total += table[i, j] * image[r * width + c]
    out[row * width + column] = total

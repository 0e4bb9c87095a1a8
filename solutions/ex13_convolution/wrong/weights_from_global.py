# Expect over-budget: right, but every weight is a global load.

from numba import cuda, float32

RADIUS = 2
SIDE = 2 * RADIUS + 1


@cuda.jit
def convolve(image, weights, out, height, width):
    column, row = cuda.grid(2)
    if row >= height or column >= width:
        return

    total = float32(0)
    for i in range(SIDE):
        for j in range(SIDE):
            r, c = row + i - RADIUS, column + j - RADIUS
            if 0 <= r < height and 0 <= c < width:
                total += weights[i * SIDE + j] * image[r * width + c]
    out[row * width + column] = total

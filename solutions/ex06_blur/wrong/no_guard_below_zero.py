# Expect negative-index: the window wraps round to the end of the image.

from numba import cuda


@cuda.jit
def blur(image, blurred, width, height, radius):
    column, row = cuda.grid(2)
    if column >= width or row >= height:
        return

    total = 0
    count = 0
    for r in range(row - radius, row + radius + 1):
        for c in range(column - radius, column + radius + 1):
            if r < height and c < width:
                total += image[r * width + c]
                count += 1
    blurred[row * width + column] = total // count

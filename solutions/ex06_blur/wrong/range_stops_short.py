# Expect wrong-result: a range leaves out its end, so the window is lopsided.

from numba import cuda


@cuda.jit
def blur(image, blurred, width, height, radius):
    column, row = cuda.grid(2)
    if column >= width or row >= height:
        return

    total = 0
    count = 0
    for r in range(row - radius, row + radius):
        for c in range(column - radius, column + radius):
            if 0 <= r < height and 0 <= c < width:
                total += image[r * width + c]
                count += 1
    blurred[row * width + column] = total // max(count, 1)

# Expect wrong-result: cuda.grid(2) gives x first, and x runs along a row.

from numba import cuda


@cuda.jit
def to_grey(rgb, grey, width, height):
    row, column = cuda.grid(2)

    if column < width and row < height:
        pixel = row * width + column
        red = rgb[3 * pixel]
        green = rgb[3 * pixel + 1]
        blue = rgb[3 * pixel + 2]
        grey[pixel] = (299 * red + 587 * green + 114 * blue) // 1000

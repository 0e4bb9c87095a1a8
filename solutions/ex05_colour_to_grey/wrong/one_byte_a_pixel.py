# Expect wrong-result: a pixel of rgb starts at three times its index.

from numba import cuda


@cuda.jit
def to_grey(rgb, grey, width, height):
    column, row = cuda.grid(2)

    if column < width and row < height:
        pixel = row * width + column
        red = rgb[pixel]
        green = rgb[pixel + 1]
        blue = rgb[pixel + 2]
        grey[pixel] = (299 * red + 587 * green + 114 * blue) // 1000

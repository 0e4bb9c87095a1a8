from numba import cuda


@cuda.jit
def to_grey(rgb, grey, width, height):
    column, row = cuda.grid(2)

    # Test each direction by itself: a column past the edge has the flat index of a real pixel.
    if column < width and row < height:
        pixel = row * width + column
        red = rgb[3 * pixel]
        green = rgb[3 * pixel + 1]
        blue = rgb[3 * pixel + 2]
        grey[pixel] = (299 * red + 587 * green + 114 * blue) // 1000

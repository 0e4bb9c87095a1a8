"""ex42: hunt an access out of bounds.

The kernel enlarges a row-major image of height by width pixels. It puts three new pixels between
each pair of neighbours, blended from the old ones around them.

This kernel is complete, and its output looks reasonable, but it has a bug. Grade it as it is, read
the report, and mend it.

Check your answer with: course grade ex42 --track numba
"""

from numba import cuda, float32

ZOOM = 4


@cuda.jit(device=True)
def blend(a, b, share):
    """Goes from a to b as share goes from 0 to 1."""
    return a + share * (b - a)


@cuda.jit
def enlarge(image, out, height, width):
    out_height = ZOOM * (height - 1) + 1
    out_width = ZOOM * (width - 1) + 1
    column, row = cuda.grid(2)
    if row >= out_height or column >= out_width:
        return

    # The four pixels of image around this one, and how far between them it lies.
    top, left = row // ZOOM, column // ZOOM
    bottom, right = top + 1, left + 1
    down = float32(row % ZOOM) / float32(ZOOM)
    across = float32(column % ZOOM) / float32(ZOOM)

    upper = blend(image[top * width + left], image[top * width + right], across)
    lower = blend(image[bottom * width + left], image[bottom * width + right], across)
    out[row * out_width + column] = blend(upper, lower, down)

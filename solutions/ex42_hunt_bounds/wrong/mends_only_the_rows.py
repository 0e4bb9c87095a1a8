# Expect out-of-bounds: the last column has no neighbour either.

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

    top, left = row // ZOOM, column // ZOOM
    bottom, right = min(top + 1, height - 1), left + 1
    down = float32(row % ZOOM) / float32(ZOOM)
    across = float32(column % ZOOM) / float32(ZOOM)

    upper = blend(image[top * width + left], image[top * width + right], across)
    lower = blend(image[bottom * width + left], image[bottom * width + right], across)
    out[row * out_width + column] = blend(upper, lower, down)

# Expect wrong-result: the tile starts RADIUS above and left of the block's pixels.

import numpy as np
from numba import cuda, float32

RADIUS = 2
SIDE = 2 * RADIUS + 1
TILE = 16
IN_TILE = TILE + 2 * RADIUS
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
def convolve_tiled(image, out, height, width):
    table = cuda.const.array_like(FILTER)
    tile = cuda.shared.array((IN_TILE, IN_TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE

    for cell in range(y * TILE + x, IN_TILE * IN_TILE, TILE * TILE):
        i, j = cell // IN_TILE, cell % IN_TILE
        r, c = top + i, left + j
        tile[i, j] = image[r * width + c] if 0 <= r < height and 0 <= c < width else float32(0)
    cuda.syncthreads()

    row, column = top + y, left + x
    if row < height and column < width:
        total = float32(0)
        for i in range(SIDE):
            for j in range(SIDE):
                total += table[i, j] * tile[y + i, x + j]
        out[row * width + column] = total

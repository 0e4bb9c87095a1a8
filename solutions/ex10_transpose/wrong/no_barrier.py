# Expect shared-race: a thread reads the tile before another has filled it.

from numba import cuda, float32

TILE = 16


@cuda.jit
def transpose(A, T, rows, columns):
    tile = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE

    if top + y < rows and left + x < columns:
        tile[y, x] = A[(top + y) * columns + left + x]

    if left + y < columns and top + x < rows:
        T[(left + y) * rows + top + x] = tile[x, y]

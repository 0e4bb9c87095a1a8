# Expect over-budget: right, but a column of the tile lies in one bank.

from numba import cuda, float32

TILE = 32
BLOCK_ROWS = 8


@cuda.jit
def transpose(A, T, rows, columns):
    tile = cuda.shared.array((TILE, TILE), float32)
    x = cuda.threadIdx.x
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE

    for y in range(cuda.threadIdx.y, TILE, BLOCK_ROWS):
        if top + y < rows and left + x < columns:
            tile[y, x] = A[(top + y) * columns + left + x]
    cuda.syncthreads()

    for y in range(cuda.threadIdx.y, TILE, BLOCK_ROWS):
        if left + y < columns and top + x < rows:
            T[(left + y) * rows + top + x] = tile[x, y]

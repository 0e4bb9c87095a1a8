from numba import cuda, float32

TILE = 16


@cuda.jit
def transpose(A, T, rows, columns):
    tile = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE  # the tile's corner in A

    if top + y < rows and left + x < columns:
        tile[y, x] = A[(top + y) * columns + left + x]
    cuda.syncthreads()  # each thread stores an element that another loaded

    # In T the corner is at row `left`, column `top`, and x runs along a row again. This is another
    # element than the one above, so it needs its own guard.
    if left + y < columns and top + x < rows:
        T[(left + y) * rows + top + x] = tile[x, y]

# Expect out-of-bounds: a thread's later elements may lie past the edge.

from numba import cuda, float32

SIDE = 8
PATCH = 4
TILE = SIDE * PATCH
DEPTH = 8


@cuda.jit(device=True)
def load_tile(tile, matrix, rows, columns, top, left):
    """The block fills `tile` from `matrix`, starting at (top, left). Zeros pad the ragged edges."""
    height, width = tile.shape
    for i in range(cuda.threadIdx.y * SIDE + cuda.threadIdx.x, height * width, SIDE * SIDE):
        r, c = i // width, i % width
        row, column = top + r, left + c
        exists = row < rows and column < columns
        tile[r, c] = matrix[row * columns + column] if exists else float32(0)


@cuda.jit
def matmul_registers(A, B, C, M, N, K):
    a_tile = cuda.shared.array((TILE, DEPTH), float32)
    b_tile = cuda.shared.array((DEPTH, TILE), float32)

    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE

    sums = cuda.local.array((PATCH, PATCH), float32)
    b = cuda.local.array(PATCH, float32)
    for i in range(PATCH):
        for j in range(PATCH):
            sums[i, j] = 0

    for start in range(0, K, DEPTH):
        load_tile(a_tile, A, M, K, top, start)
        load_tile(b_tile, B, K, N, start, left)
        cuda.syncthreads()

        for k in range(DEPTH):
            for j in range(PATCH):
                b[j] = b_tile[k, x + j * SIDE]
            for i in range(PATCH):
                a = a_tile[y + i * SIDE, k]
                for j in range(PATCH):
                    sums[i, j] += a * b[j]
        cuda.syncthreads()

    for i in range(PATCH):
        for j in range(PATCH):
            row, column = top + y + i * SIDE, left + x + j * SIDE
            if top + y < M and left + x < N:
                C[row * N + column] = sums[i, j]

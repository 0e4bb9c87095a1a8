from numba import cuda, float32

SIDE = 8  # of a block, in threads
PATCH = 4  # the side of a thread's part of C
TILE = SIDE * PATCH
DEPTH = 8  # of one step along K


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

    # The loops over PATCH have a fixed length, so the compiler can keep these in registers.
    sums = cuda.local.array((PATCH, PATCH), float32)
    b = cuda.local.array(PATCH, float32)
    for i in range(PATCH):
        for j in range(PATCH):
            sums[i, j] = 0

    for start in range(0, K, DEPTH):
        load_tile(a_tile, A, M, K, top, start)
        load_tile(b_tile, B, K, N, start, left)
        cuda.syncthreads()  # both tiles are whole

        for k in range(DEPTH):
            # Eight loads feed sixteen multiply-adds.
            for j in range(PATCH):
                b[j] = b_tile[k, x + j * SIDE]
            for i in range(PATCH):
                a = a_tile[y + i * SIDE, k]
                for j in range(PATCH):
                    sums[i, j] += a * b[j]
        cuda.syncthreads()  # nobody needs these tiles any more

    for i in range(PATCH):
        for j in range(PATCH):
            row, column = top + y + i * SIDE, left + x + j * SIDE
            if row < M and column < N:
                C[row * N + column] = sums[i, j]

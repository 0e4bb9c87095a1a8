from numba import cuda, float32

TILE = 16
COARSE = 4


@cuda.jit
def matmul_coarsened(A, B, C, M, N, K):
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tiles = cuda.shared.array((COARSE, TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    row = cuda.blockIdx.y * TILE + y
    # A thread's columns are a tile apart, so that neighbouring threads stay side by side.
    first = cuda.blockIdx.x * COARSE * TILE + x

    zero = float32(0)
    sums = cuda.local.array(COARSE, float32)  # this thread's own; it starts as garbage
    for c in range(COARSE):
        sums[c] = zero

    for start in range(0, K, TILE):
        a_tile[y, x] = A[row * K + start + x] if row < M and start + x < K else zero
        for c in range(COARSE):
            column = first + c * TILE
            b_tiles[c, y, x] = B[(start + y) * N + column] if start + y < K and column < N else zero
        cuda.syncthreads()  # all five tiles are whole

        for k in range(TILE):
            a = a_tile[y, k]  # read once, used four times
            for c in range(COARSE):
                sums[c] += a * b_tiles[c, k, x]
        cuda.syncthreads()  # nobody needs these tiles any more

    for c in range(COARSE):
        column = first + c * TILE
        if row < M and column < N:
            C[row * N + column] = sums[c]

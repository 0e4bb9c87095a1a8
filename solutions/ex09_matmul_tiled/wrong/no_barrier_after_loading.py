# Expect shared-race: a tile is read before it is whole.
from numba import cuda, float32

TILE = 16


@cuda.jit
def matmul_tiled(A, B, C, M, N, K):
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tile = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)

    zero = float32(0)
    total = zero
    for start in range(0, K, TILE):
        a_tile[y, x] = A[row * K + start + x] if row < M and start + x < K else zero
        b_tile[y, x] = B[(start + y) * N + column] if start + y < K and column < N else zero

        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()

    if row < M and column < N:
        C[row * N + column] = total

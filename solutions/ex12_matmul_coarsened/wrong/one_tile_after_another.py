# Expect over-budget: right, but each tile of A is loaded four times.

from numba import cuda, float32

TILE = 16
COARSE = 4


@cuda.jit
def matmul_coarsened(A, B, C, M, N, K):
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tile = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    row = cuda.blockIdx.y * TILE + y
    zero = float32(0)

    for c in range(COARSE):
        column = (cuda.blockIdx.x * COARSE + c) * TILE + x
        total = zero
        for start in range(0, K, TILE):
            a_tile[y, x] = A[row * K + start + x] if row < M and start + x < K else zero
            b_tile[y, x] = B[(start + y) * N + column] if start + y < K and column < N else zero
            cuda.syncthreads()
            for k in range(TILE):
                total += a_tile[y, k] * b_tile[k, x]
            cuda.syncthreads()
        if row < M and column < N:
            C[row * N + column] = total

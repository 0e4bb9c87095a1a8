from numba import cuda, float32

TILE = 16


@cuda.jit
def matmul_tiled(A, B, C, M, N, K):
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tile = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)

    zero = float32(0)  # a plain 0.0 is a float64, which is slow on most GPUs
    total = zero
    for start in range(0, K, TILE):
        # A thread with no element of C still loads for the others. Zeros pad the ragged edges.
        a_tile[y, x] = A[row * K + start + x] if row < M and start + x < K else zero
        b_tile[y, x] = B[(start + y) * N + column] if start + y < K and column < N else zero
        cuda.syncthreads()  # both tiles are whole

        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()  # nobody needs these tiles any more

    if row < M and column < N:
        C[row * N + column] = total

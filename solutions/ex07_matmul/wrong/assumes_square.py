# Expect out-of-bounds: a row of A is K long, not N.

from numba import cuda, float32


@cuda.jit
def matmul(A, B, C, M, N, K):
    column, row = cuda.grid(2)

    if row < M and column < N:
        total = float32(0)
        for k in range(K):
            total += A[row * N + k] * B[k * N + column]
        C[row * N + column] = total

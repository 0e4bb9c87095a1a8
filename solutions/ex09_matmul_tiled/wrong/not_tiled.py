# Expect over-budget: right, but every product loads from global memory.
from numba import cuda, float32


@cuda.jit
def matmul_tiled(A, B, C, M, N, K):
    column, row = cuda.grid(2)
    if row < M and column < N:
        total = float32(0)
        for k in range(K):
            total += A[row * K + k] * B[k * N + column]
        C[row * N + column] = total

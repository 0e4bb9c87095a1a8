# Expect over-budget: right, but a warp reads 16 different rows of A.

from numba import cuda, float32


@cuda.jit
def matmul(A, B, C, M, N, K):
    column = cuda.blockIdx.x * 16 + cuda.threadIdx.y
    row = cuda.blockIdx.y * 16 + cuda.threadIdx.x

    if row < M and column < N:
        total = float32(0)
        for k in range(K):
            total += A[row * K + k] * B[k * N + column]
        C[row * N + column] = total

from numba import cuda, float32


@cuda.jit
def matmul(A, B, C, M, N, K):
    # x picks the column, so that a warp's threads are side by side in B and in C.
    column, row = cuda.grid(2)

    if row < M and column < N:
        total = float32(0)  # lives in a register, so C is written only once
        for k in range(K):
            total += A[row * K + k] * B[k * N + column]
        C[row * N + column] = total

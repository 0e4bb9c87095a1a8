// Expect uninitialized-read: C does not start at zero.

extern "C" __global__ void matmul(const float* A, const float* B, float* C, int M, int N, int K) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;

    if (row < M && column < N) {
        for (int k = 0; k < K; ++k) {
            C[row * N + column] += A[row * K + k] * B[k * N + column];
        }
    }
}

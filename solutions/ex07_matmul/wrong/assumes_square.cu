// Expect out-of-bounds: a row of A is K long, not N.

extern "C" __global__ void matmul(const float* A, const float* B, float* C, int M, int N, int K) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;

    if (row < M && column < N) {
        float sum = 0.0f;
        for (int k = 0; k < K; ++k) {
            sum += A[row * N + k] * B[k * N + column];
        }
        C[row * N + column] = sum;
    }
}

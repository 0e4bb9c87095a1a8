extern "C" __global__ void matmul(const float* A, const float* B, float* C, int M, int N, int K) {
    // x picks the column, so that a warp's threads are side by side in B and in C.
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;

    if (row < M && column < N) {
        float sum = 0.0f;  // lives in a register, so C is written only once
        for (int k = 0; k < K; ++k) {
            sum += A[row * K + k] * B[k * N + column];
        }
        C[row * N + column] = sum;
    }
}

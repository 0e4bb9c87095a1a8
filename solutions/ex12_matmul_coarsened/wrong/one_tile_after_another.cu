// Expect over-budget: right, but each tile of A is loaded four times.

#define TILE 16
#define COARSE 4

extern "C" __global__ void matmul_coarsened(const float* A, const float* B, float* C,
                                            int M, int N, int K) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y;

    for (int c = 0; c < COARSE; ++c) {
        int column = (blockIdx.x * COARSE + c) * TILE + x;
        float sum = 0.0f;
        for (int start = 0; start < K; start += TILE) {
            a_tile[y][x] = row < M && start + x < K ? A[row * K + start + x] : 0.0f;
            b_tile[y][x] = start + y < K && column < N ? B[(start + y) * N + column] : 0.0f;
            __syncthreads();
            for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
            __syncthreads();
        }
        if (row < M && column < N) C[row * N + column] = sum;
    }
}

// Expect out-of-bounds: each of a thread's columns needs its own test.

#define TILE 16
#define COARSE 4

extern "C" __global__ void matmul_coarsened(const float* A, const float* B, float* C,
                                            int M, int N, int K) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tiles[COARSE][TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y;
    int first = blockIdx.x * COARSE * TILE + x;

    float sums[COARSE] = {};
    for (int start = 0; start < K; start += TILE) {
        a_tile[y][x] = row < M && start + x < K ? A[row * K + start + x] : 0.0f;
        for (int c = 0; c < COARSE; ++c) {
            int column = first + c * TILE;
            b_tiles[c][y][x] = start + y < K && column < N ? B[(start + y) * N + column] : 0.0f;
        }
        __syncthreads();

        for (int k = 0; k < TILE; ++k) {
            float a = a_tile[y][k];
            for (int c = 0; c < COARSE; ++c) {
                sums[c] += a * b_tiles[c][k][x];
            }
        }
        __syncthreads();
    }

    for (int c = 0; c < COARSE; ++c) {
        int column = first + c * TILE;
        if (row < M && first < N) {
            C[row * N + column] = sums[c];
        }
    }
}

// Expect over-budget: right, but every product loads from global memory.

#define SIDE 8
#define PATCH 4
#define TILE (SIDE * PATCH)
#define DEPTH 8

template <int HEIGHT, int WIDTH>
__device__ void load_tile(float (&tile)[HEIGHT][WIDTH], const float* matrix, int rows, int columns,
                          int top, int left) {
    for (int done = 0; done < HEIGHT * WIDTH; done += SIDE * SIDE) {
        int i = done + threadIdx.y * SIDE + threadIdx.x;
        int r = i / WIDTH, c = i % WIDTH;
        int row = top + r, column = left + c;
        tile[r][c] = row < rows && column < columns ? matrix[row * columns + column] : 0.0f;
    }
}

extern "C" __global__ void matmul_registers(const float* A, const float* B, float* C,
                                            int M, int N, int K) {
    for (int i = 0; i < PATCH; ++i) {
        for (int j = 0; j < PATCH; ++j) {
            int row = blockIdx.y * TILE + threadIdx.y + i * SIDE;
            int column = blockIdx.x * TILE + threadIdx.x + j * SIDE;
            if (row < M && column < N) {
                float sum = 0.0f;
                for (int k = 0; k < K; ++k) sum += A[row * K + k] * B[k * N + column];
                C[row * N + column] = sum;
            }
        }
    }
}

// Expect over-budget: no bank conflicts, but the stores go down the columns of T.

extern "C" __global__ void transpose(const float* A, float* T, int rows, int columns) {
    int column = blockIdx.x * 32 + threadIdx.x;
    for (int y = threadIdx.y; y < 32; y += 8) {
        int row = blockIdx.y * 32 + y;
        if (row < rows && column < columns) T[column * rows + row] = A[row * columns + column];
    }
}

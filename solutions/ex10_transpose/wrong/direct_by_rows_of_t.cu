// Expect over-budget: right, but now the loads go down the columns of A.

extern "C" __global__ void transpose(const float* A, float* T, int rows, int columns) {
    int column = blockIdx.x * blockDim.x + threadIdx.y;
    int row = blockIdx.y * blockDim.y + threadIdx.x;
    if (row < rows && column < columns) {
        T[column * rows + row] = A[row * columns + column];
    }
}

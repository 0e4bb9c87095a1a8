// Expect over-budget: right, but the stores go down the columns of T.

extern "C" __global__ void transpose(const float* A, float* T, int rows, int columns) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && column < columns) {
        T[column * rows + row] = A[row * columns + column];
    }
}

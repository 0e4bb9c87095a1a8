extern "C" __global__ void spmv_csr(const int* row_start, const int* columns, const float* values,
                                    const float* x, float* y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) {
        return;
    }

    // A row ends where the next begins. An empty one skips the loop, and stores its zero.
    int end = row_start[row + 1];
    float sum = 0.0f;
    for (int k = row_start[row]; k < end; ++k) {
        sum += values[k] * x[columns[k]];
    }
    y[row] = sum;
}

// Expect wrong-result: the store is inside the loop, which an empty row skips.

extern "C" __global__ void spmv_csr(const int* row_start, const int* columns, const float* values,
                                    const float* x, float* y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) {
        return;
    }

    int end = row_start[row + 1];
    float sum = 0.0f;
    for (int k = row_start[row]; k < end; ++k) {
        sum += values[k] * x[columns[k]];
        y[row] = sum;
    }
}

// Expect uninitialized-read: y does not start at zero.

extern "C" __global__ void spmv_csr(const int* row_start, const int* columns, const float* values,
                                    const float* x, float* y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) {
        return;
    }

    int end = row_start[row + 1];
    for (int k = row_start[row]; k < end; ++k) {
        y[row] += values[k] * x[columns[k]];
    }
}

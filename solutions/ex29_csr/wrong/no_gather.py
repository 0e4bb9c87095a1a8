# Expect wrong-result: x is read at the row, not at the entry's column.

from numba import cuda, float32


@cuda.jit
def spmv_csr(row_start, columns, values, x, y, rows):
    row = cuda.grid(1)
    if row >= rows:
        return

    total = float32(0)
    for k in range(row_start[row], row_start[row + 1]):
        total += values[k] * x[row]
    y[row] = total

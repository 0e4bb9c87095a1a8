from numba import cuda, float32


@cuda.jit
def spmv_csr(row_start, columns, values, x, y, rows):
    row = cuda.grid(1)
    if row >= rows:
        return

    # A row ends where the next begins. An empty one skips the loop, and stores its zero.
    total = float32(0)
    for k in range(row_start[row], row_start[row + 1]):
        total += values[k] * x[columns[k]]
    y[row] = total

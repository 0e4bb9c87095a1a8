# Expect wrong-result: each sum is stored at its position, not its row.

from numba import cuda, float32


@cuda.jit
def spmv_ell(ell_columns, ell_values, x, ell_y, rows, width):
    row = cuda.grid(1)
    if row >= rows:
        return

    total = float32(0)
    for slot in range(width):
        k = slot * rows + row
        column = ell_columns[k]
        if column < 0:
            break
        total += ell_values[k] * x[column]
    ell_y[row] = total


@cuda.jit
def spmv_jds(slot_start, row_of, jds_columns, jds_values, x, jds_y, rows, width):
    position = cuda.grid(1)
    if position >= rows:
        return

    total = float32(0)
    for slot in range(width):
        k = slot_start[slot] + position
        if k >= slot_start[slot + 1]:
            break
        total += jds_values[k] * x[jds_columns[k]]
    jds_y[position] = total

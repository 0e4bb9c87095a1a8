# Expect over-budget: right, but the stores go down the columns of T.

from numba import cuda


@cuda.jit
def transpose(A, T, rows, columns):
    column, row = cuda.grid(2)
    if row < rows and column < columns:
        T[column * rows + row] = A[row * columns + column]

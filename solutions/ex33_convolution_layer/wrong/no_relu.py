# Expect wrong-result: negative sums are kept.

from numba import cuda

TILE = 16


@cuda.jit
def conv_layer(x, weights, bias, y, C, H, W, F, K):
    rows, columns = H - K + 1, W - K + 1
    n, f = cuda.blockIdx.z, cuda.blockIdx.y

    across = (columns + TILE - 1) // TILE
    row = cuda.blockIdx.x // across * TILE + cuda.threadIdx.y
    column = cuda.blockIdx.x % across * TILE + cuda.threadIdx.x
    if row >= rows or column >= columns:
        return

    total = bias[f]
    for c in range(C):
        window = ((n * C + c) * H + row) * W + column
        square = (f * C + c) * K * K
        for i in range(K):
            for j in range(K):
                total += x[window + i * W + j] * weights[square + i * K + j]

    y[((n * F + f) * rows + row) * columns + column] = total

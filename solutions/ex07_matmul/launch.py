import numpy as np


def launch(matmul, A, B, C, M, N, K):
    side = 16
    grid = ((N + side - 1) // side, (M + side - 1) // side)  # x counts columns; K plays no part
    matmul(grid, (side, side), (A, B, C, np.int32(M), np.int32(N), np.int32(K)))

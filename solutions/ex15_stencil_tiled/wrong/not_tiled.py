# Expect over-budget: right, but seven threads fetch each point.

import numpy as np
from numba import cuda

IN_TILE = 8
OUT_TILE = IN_TILE - 2
CENTRE = np.float32(0.4)
ALONG_X = np.float32(0.15)
ALONG_Y = np.float32(0.1)
ALONG_Z = np.float32(0.05)


@cuda.jit
def stencil_tiled(before, after, nx, ny, nz):
    tx, ty, tz = cuda.threadIdx.x, cuda.threadIdx.y, cuda.threadIdx.z

    x = cuda.blockIdx.x * OUT_TILE + tx - 1
    y = cuda.blockIdx.y * OUT_TILE + ty - 1
    z = cuda.blockIdx.z * OUT_TILE + tz - 1
    index = (z * ny + y) * nx + x
    exists = 0 <= x < nx and 0 <= y < ny and 0 <= z < nz

    if exists and 1 <= tx <= OUT_TILE and 1 <= ty <= OUT_TILE and 1 <= tz <= OUT_TILE:
        total = CENTRE * before[index]
        if x > 0:
            total += ALONG_X * before[index - 1]
        if x < nx - 1:
            total += ALONG_X * before[index + 1]
        if y > 0:
            total += ALONG_Y * before[index - nx]
        if y < ny - 1:
            total += ALONG_Y * before[index + nx]
        if z > 0:
            total += ALONG_Z * before[index - nx * ny]
        if z < nz - 1:
            total += ALONG_Z * before[index + nx * ny]
        after[index] = total

# Expect shared-race: a thread reads neighbours that may not be there yet.

import numpy as np
from numba import cuda, float32

IN_TILE = 8
OUT_TILE = IN_TILE - 2
CENTRE = np.float32(0.4)
ALONG_X = np.float32(0.15)
ALONG_Y = np.float32(0.1)
ALONG_Z = np.float32(0.05)


@cuda.jit
def stencil_tiled(before, after, nx, ny, nz):
    tile = cuda.shared.array((IN_TILE, IN_TILE, IN_TILE), float32)
    tx, ty, tz = cuda.threadIdx.x, cuda.threadIdx.y, cuda.threadIdx.z

    x = cuda.blockIdx.x * OUT_TILE + tx - 1
    y = cuda.blockIdx.y * OUT_TILE + ty - 1
    z = cuda.blockIdx.z * OUT_TILE + tz - 1
    index = (z * ny + y) * nx + x
    exists = 0 <= x < nx and 0 <= y < ny and 0 <= z < nz

    tile[tz, ty, tx] = before[index] if exists else float32(0)

    if exists and 1 <= tx <= OUT_TILE and 1 <= ty <= OUT_TILE and 1 <= tz <= OUT_TILE:
        after[index] = (
            CENTRE * tile[tz, ty, tx]
            + ALONG_X * (tile[tz, ty, tx - 1] + tile[tz, ty, tx + 1])
            + ALONG_Y * (tile[tz, ty - 1, tx] + tile[tz, ty + 1, tx])
            + ALONG_Z * (tile[tz - 1, ty, tx] + tile[tz + 1, ty, tx])
        )

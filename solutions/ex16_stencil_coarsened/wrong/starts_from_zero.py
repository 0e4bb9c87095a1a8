# Expect wrong-result: only the lowest blocks have ghost cells below them.

import numpy as np
from numba import cuda, float32

IN_TILE = 16
OUT_TILE = IN_TILE - 2
DEPTH = 16
CENTRE = np.float32(0.4)
ALONG_X = np.float32(0.15)
ALONG_Y = np.float32(0.1)
ALONG_Z = np.float32(0.05)


@cuda.jit(device=True)
def point(volume, x, y, z, nx, ny, nz):
    """The value at (x, y, z), or zero outside the volume."""
    if 0 <= x < nx and 0 <= y < ny and 0 <= z < nz:
        return volume[(z * ny + y) * nx + x]
    return float32(0)


@cuda.jit
def stencil_coarsened(before, after, nx, ny, nz):
    plane = cuda.shared.array((IN_TILE, IN_TILE), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    x = cuda.blockIdx.x * OUT_TILE + tx - 1
    y = cuda.blockIdx.y * OUT_TILE + ty - 1
    first = cuda.blockIdx.z * DEPTH
    end = min(first + DEPTH, nz)
    is_inner = 1 <= tx <= OUT_TILE and 1 <= ty <= OUT_TILE

    below = float32(0)
    current = point(before, x, y, first, nx, ny, nz)
    for z in range(first, end):
        above = point(before, x, y, z + 1, nx, ny, nz)
        plane[ty, tx] = current
        cuda.syncthreads()

        if is_inner and x < nx and y < ny:
            after[(z * ny + y) * nx + x] = (
                CENTRE * current
                + ALONG_X * (plane[ty, tx - 1] + plane[ty, tx + 1])
                + ALONG_Y * (plane[ty - 1, tx] + plane[ty + 1, tx])
                + ALONG_Z * (below + above)
            )
        cuda.syncthreads()

        below = current
        current = above

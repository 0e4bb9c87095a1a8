# Expect over-budget: right, but every point reads the atom again.

import math

from numba import cuda, float32

BLOCK_X = 32
POINTS = 4


@cuda.jit
def potential_map(atom_x, atom_y, atom_z, charge, potential, atoms, width, height, spacing, z):
    row = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    first = cuda.blockIdx.x * BLOCK_X * POINTS + cuda.threadIdx.x
    if row >= height:
        return

    y = float32(row) * spacing
    sums = cuda.local.array(POINTS, float32)
    for p in range(POINTS):
        sums[p] = 0

    for a in range(atoms):
        for p in range(POINTS):
            dx = float32(first + p * BLOCK_X) * spacing - atom_x[a]
            dy, dz = y - atom_y[a], z - atom_z[a]
            sums[p] += charge[a] / math.sqrt(dx * dx + dy * dy + dz * dz)

    for p in range(POINTS):
        column = first + p * BLOCK_X
        if column < width:
            potential[row * width + column] = sums[p]

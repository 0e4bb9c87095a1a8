import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for, varied

BLOCK_X, BLOCK_Y = 32, 4
POINTS = 4  # per thread
SPACING, Z = 0.25, 1.5
ROUNDINGS_PER_TERM = 64  # a distance is a difference of coordinates that are far larger


def arrays(rng, width, height, atoms):
    """No atom is nearer than 0.5 to the map's plane, so no distance is 0."""
    return {
        "atom_x": rng.uniform(0, width * SPACING, atoms).astype(np.float32),
        "atom_y": rng.uniform(0, height * SPACING, atoms).astype(np.float32),
        "atom_z": varied(rng, atoms) + np.float32(Z),
        "charge": varied(rng, atoms),
        "potential": Output((height, width)),
    }


def launch(potential_map, atom_x, atom_y, atom_z, charge, potential, width, height, atoms):
    grid = (blocks_for(width, BLOCK_X * POINTS), blocks_for(height, BLOCK_Y))
    scalars = (*map(np.int32, (atoms, width, height)), np.float32(SPACING), np.float32(Z))
    potential_map(grid, (BLOCK_X, BLOCK_Y), (atom_x, atom_y, atom_z, charge, potential, *scalars))


def reference(atom_x, atom_y, atom_z, charge, width, height, atoms):
    along = (np.arange(width)[:, None] * SPACING - atom_x) ** 2
    rest = (np.arange(height)[:, None] * SPACING - atom_y) ** 2 + (Z - atom_z) ** 2
    charges = np.stack([charge, abs(charge)], axis=1).astype(np.float64)
    # A row at a time, since all the distances together would not fit in memory.
    sums = np.stack([1 / np.sqrt(along + row) @ charges for row in rest])
    return {"potential": Close.to_sum(sums[..., 0], sums[..., 1], atoms + ROUNDINGS_PER_TERM)}


exercise = Exercise(
    title="Map an electrostatic potential",
    chapter="Applications",
    signatures=[
        "potential_map(const float* atom_x, const float* atom_y, const float* atom_z, "
        "const float* charge, float* potential, int atoms, int width, int height, "
        "float spacing, float z)"
    ],
    cases=[
        Case(width=128, height=4, atoms=5),
        Case(width=1, height=1, atoms=1),
        Case(width=37, height=13, atoms=3),
        Case(width=250, height=6, atoms=20),
    ],
    full_size=Case(width=1000, height=501, atoms=203),
    # Three differences, five for the squared distance, a reciprocal root, a product and a sum.
    flops=lambda width, height, atoms: 11 * width * height * atoms,
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        # Reading an atom once makes 4 accesses, and reading it for each point 16.
        Budget(
            "accesses_per_thread",
            at_most=lambda atoms: 6 * atoms + 16,
            advice="Read each atom into variables once, and use it for all four points.",
        ),
        # 32 neighbouring floats touch 4 or 5 sectors, and every fourth float 16.
        Budget(
            "global_store_sectors",
            at_most=lambda width, height: 8 * height * blocks_for(width, 32),
            advice="Put a thread's points 32 columns apart, and store each of them once.",
        ),
    ],
)

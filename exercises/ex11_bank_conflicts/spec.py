import numpy as np

from autograder.exercise import Budget, Case, Exercise, Output, blocks_for, varied

TILE = 32
BLOCK_ROWS = 8


def arrays(rng, rows, columns):
    return {"A": varied(rng, rows, columns), "T": Output((columns, rows))}


def launch(transpose, A, T, rows, columns):
    grid = (blocks_for(columns, TILE), blocks_for(rows, TILE))
    transpose(grid, (TILE, BLOCK_ROWS), (A, T, np.int32(rows), np.int32(columns)))


def sectors(rows, columns):
    """Half as many again as the matrix fills. In the largest case, every row starts a sector."""
    return 6 * rows * columns // 32


exercise = Exercise(
    title="Transpose without bank conflicts",
    chapter="Tiling and coalescing",
    signatures=["transpose(const float* A, float* T, int rows, int columns)"],
    cases=[
        Case(rows=45, columns=70),
        Case(rows=1, columns=1),
        Case(rows=32, columns=32),
        Case(rows=67, columns=5),
        Case(rows=1, columns=33),
        Case(rows=104, columns=72),
    ],
    full_size=Case(rows=3000, columns=3608),
    arrays=arrays,
    launch=launch,
    reference=lambda A: {"T": A.T},
    budgets=[
        Budget(
            "global_load_sectors",
            at_most=sectors,
            advice="Let threadIdx.x run along a row of A when you load.",
        ),
        Budget(
            "global_store_sectors",
            at_most=sectors,
            advice="Turn the tile in shared memory, so that threadIdx.x runs along a row of T.",
        ),
        Budget(
            "shared_bank_conflicts",
            at_most=0,
            advice="Lay the tile out so that the 32 elements of a column lie in 32 banks.",
        ),
    ],
)

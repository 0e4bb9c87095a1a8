import numpy as np

from autograder.exercise import Case, Exercise, Output

BLOCK = 256


def arrays(rng, rows, columns):
    """Whole numbers, so that every order of adding gives the same sum. No two neighbours match."""
    heights = 2 * rng.integers(50, 500, (rows, columns), np.int16) + np.arange(columns) % 2
    return {"heights": heights.astype(np.float32), "result": Output(rows)}


def launch(roughness, heights, result, rows, columns):
    roughness((rows,), (BLOCK,), (heights, result, np.int32(columns)))


exercise = Exercise(
    title="Hunt a barrier bug",
    chapter="Bug hunts",
    signatures=["roughness(const float* heights, float* result, int columns)"],
    cases=[
        Case(rows=2, columns=512),
        Case(rows=3, columns=600),
        Case(rows=1, columns=1),
        Case(rows=7, columns=45),
        Case(rows=4, columns=1025),
    ],
    full_size=Case(rows=4000, columns=3001),
    arrays=arrays,
    launch=launch,
    reference=lambda heights: {"result": abs(np.diff(heights)).sum(axis=1, dtype=np.float64)},
)

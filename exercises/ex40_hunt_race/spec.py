import numpy as np

from autograder.exercise import Case, Close, Exercise, Output, varied

BLOCK = 256
EPSILON = 1e-5


def arrays(rng, rows, columns):
    return {"x": varied(rng, rows, columns), "out": Output((rows, columns))}


def launch(standardize, x, out, rows, columns):
    standardize((rows,), (BLOCK,), (x, out, np.int32(columns)))


def reference(x, columns):
    centred = x - x.mean(axis=1, keepdims=True, dtype=np.float64)
    out = centred / np.sqrt((centred**2).mean(axis=1, keepdims=True) + EPSILON)
    # Two sums of `columns` terms near 1 in size, and a few roundings after them.
    return {"out": Close.to_sum(out, 4, terms=columns + 8)}


exercise = Exercise(
    title="Hunt a race",
    chapter="Bug hunts",
    signatures=["standardize(const float* x, float* out, int columns)"],
    cases=[
        Case(rows=3, columns=300),
        Case(rows=1, columns=1),
        Case(rows=7, columns=45),
        Case(rows=4, columns=700),
    ],
    full_size=Case(rows=6000, columns=1000),
    arrays=arrays,
    launch=launch,
    reference=reference,
)

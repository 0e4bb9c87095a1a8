import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for

BLOCK = 128
# Rows take turns: ordinary, high enough to overflow, low enough to underflow, and widely spread.
CENTRES, SPREADS = [0, 150, -150, 0], [2, 2, 2, 150]
ROUNDINGS_PER_TERM = 512  # an exponential magnifies the rounding of an argument as large as these
NEGLIGIBLE = 1e-30  # a fast exponential may flush what is far below this to 0


def arrays(rng, rows, columns):
    centres, spreads = np.resize(CENTRES, (rows, 1)), np.resize(SPREADS, (rows, 1))
    x = centres + spreads * rng.uniform(-1, 1, (rows, columns))
    return {"x": x.astype(np.float32), "y": Output((rows, columns))}


def launch(softmax, x, y, rows, columns):
    softmax((rows,), (BLOCK,), (x, y, np.int32(columns)))


def reference(x, columns):
    y = np.exp(x.astype(np.float64) - x.max(axis=1, keepdims=True))
    y /= y.sum(axis=1, keepdims=True)
    error = (columns + ROUNDINGS_PER_TERM) * float(np.finfo(np.float32).eps)
    return {"y": Close(y, y * error + NEGLIGIBLE)}


exercise = Exercise(
    title="Compute a softmax in two passes",
    chapter="Language models",
    signatures=["softmax(const float* x, float* y, int columns)"],
    cases=[
        Case(rows=4, columns=300),
        Case(rows=1, columns=1),
        Case(rows=11, columns=5),
        Case(rows=4, columns=129),
        Case(rows=5, columns=1056),  # whole warps, so that a pass costs the same in any kernel
    ],
    full_size=Case(rows=2000, columns=4099),
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        Budget(
            "global_load_sectors",
            at_most=lambda rows, columns: 5 * rows * blocks_for(columns, 8) // 2,
            advice="Find the maximum and the sum in one pass, with neighbouring threads reading "
            "neighbouring elements.",
        )
    ],
)

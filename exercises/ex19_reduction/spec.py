import numpy as np

from autograder.exercise import Budget, Case, Exercise

BLOCK = 256
WARPS = BLOCK // 32
EXACT = 2**24  # float32 holds every whole number up to this


def arrays(rng, n):
    """Whole numbers, so small that every order of adding them gives the same total."""
    x = rng.integers(1, min(999, EXACT // n), n, dtype=np.int16, endpoint=True)
    return {"x": x.astype(np.float32), "total": np.zeros(1, np.float32)}


def launch(reduce_sum, x, total, n, blocks):
    reduce_sum((blocks,), (BLOCK,), (x, total, np.int32(n)))


def one_per_warp(blocks):
    return WARPS * blocks


NOT_BY_ATOMICS = "Add up in a local variable, then in a tree, and only then with an atomic."

exercise = Exercise(
    title="Sum an array of any length",
    chapter="Reduction",
    signatures=["reduce_sum(const float* x, float* total, int n)"],
    cases=[
        Case(n=2000, blocks=3),
        Case(n=1, blocks=1),
        Case(n=300, blocks=4),
        Case(n=30_011, blocks=7),
    ],
    full_size=Case(n=8_000_009, blocks=1024),
    arrays=arrays,
    launch=launch,
    reference=lambda x: {"total": [x.sum(dtype=np.float64)]},
    budgets=[
        # A warp loads twice in each step it takes part in: 12 times if convergent, 47 if not.
        Budget(
            "shared_load_requests",
            at_most=lambda blocks: 40 * blocks,
            advice="Run one tree per block, and keep its working threads side by side.",
        ),
        Budget("global_atomics", at_most=one_per_warp, advice=NOT_BY_ATOMICS),
        Budget("shared_atomics", at_most=one_per_warp, advice=NOT_BY_ATOMICS),
    ],
)

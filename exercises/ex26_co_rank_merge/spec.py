import numpy as np

from autograder.exercise import Budget, Case, Exercise, Output, blocks_for

BLOCK = 128
ITEMS = 8


def arrays(rng, m, n, shift):
    """Most keys have equals. Those of b are raised by `shift`, so one input can run out early."""
    limit = (m + n) // 8
    a, b = (np.sort(rng.integers(-limit, limit + 1, size, np.int32)) for size in (m, n))
    return {"a": a, "b": b + shift, "c": Output(m + n, np.int32), "origin": Output(m + n, np.int32)}


def launch(merge, a, b, c, origin, m, n):
    grid = (blocks_for(m + n, BLOCK * ITEMS),)
    merge(grid, (BLOCK,), (a, b, c, origin, np.int32(m), np.int32(n)))


def reference(a, b):
    both = np.concatenate([a, b])
    origin = both.argsort(kind="stable")
    return {"c": both[origin], "origin": origin}


exercise = Exercise(
    title="Merge by co-rank",
    chapter="Merge and sort",
    signatures=["merge(const int* a, const int* b, int* c, int* origin, int m, int n)"],
    cases=[
        Case(m=150, n=106, shift=0),
        Case(m=1, n=1, shift=0),
        Case(m=37, n=300, shift=1000),
        Case(m=300, n=37, shift=-1000),
        Case(m=1, n=100, shift=0),
        Case(m=2_100, n=1_501, shift=100),
    ],
    full_size=Case(m=3_000_017, n=2_000_003, shift=1000),
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        # Two searches of 12 rounds with 4 loads each, and 8 outputs at 6 accesses, come to 144.
        Budget(
            "accesses_per_thread",
            at_most=160,
            advice="Find where this thread starts by one binary search, then merge from there.",
        )
    ],
)

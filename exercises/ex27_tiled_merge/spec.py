import numpy as np

from autograder.exercise import Budget, Case, Exercise, Output, blocks_for

BLOCK = 128
TILE = 7 * BLOCK


def arrays(rng, m, n, shift):
    """Most keys have equals. Those of b are raised by `shift`, so one input can run out early."""
    limit = (m + n) // 8
    a, b = (np.sort(rng.integers(-limit, limit + 1, size, np.int32)) for size in (m, n))
    return {"a": a, "b": b + shift, "c": Output(m + n, np.int32)}


def launch(merge_tiled, a, b, c, m, n):
    merge_tiled((blocks_for(m + n, TILE),), (BLOCK,), (a, b, c, np.int32(m), np.int32(n)))


exercise = Exercise(
    title="Merge in tiles",
    chapter="Merge and sort",
    signatures=["merge_tiled(const int* a, const int* b, int* c, int m, int n)"],
    cases=[
        Case(m=1_000, n=792, shift=0),
        Case(m=1, n=1, shift=0),
        Case(m=1_000, n=37, shift=1000),
        Case(m=37, n=1_000, shift=-1000),
        Case(m=2_500, n=1_901, shift=100),
    ],
    full_size=Case(m=3_000_017, n=2_000_003, shift=1000),
    arrays=arrays,
    launch=launch,
    reference=lambda a, b: {"c": np.sort(np.concatenate([a, b]), kind="stable")},
    budgets=[
        # A tile is 112 sectors. Every warp may make both searches, and load a whole tile of each.
        Budget(
            "global_load_sectors",
            at_most=lambda m, n: 560 * blocks_for(m + n, TILE),
            advice="Copy the block's pieces of a and b to shared memory, and merge from there.",
        ),
        Budget(
            "global_store_sectors",
            at_most=lambda m, n: 224 * blocks_for(m + n, TILE),
            advice="Merge into shared memory, then let neighbouring threads store neighbours.",
        ),
        Budget(
            "accesses_per_thread",
            at_most=400,
            advice="Let every thread merge its own 7 outputs of the tile.",
        ),
    ],
)

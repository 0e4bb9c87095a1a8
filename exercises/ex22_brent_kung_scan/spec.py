import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for, varied

BLOCK = 256
TILE = 2 * BLOCK


def launch(brent_kung, x, y, n):
    brent_kung((blocks_for(n, TILE),), (BLOCK,), (x, y, np.int32(n)))


def running_sums(x):
    tiles = np.pad(x, (0, -x.size % TILE)).reshape(-1, TILE)
    return tiles.cumsum(axis=1, dtype=np.float64).ravel()[: x.size]


exercise = Exercise(
    title="Scan with less work by Brent-Kung",
    chapter="Scan",
    signatures=["brent_kung(const float* x, float* y, int n)"],
    cases=[Case(n=512), Case(n=1), Case(n=700), Case(n=3_001)],
    full_size=Case(n=8_000_057),
    arrays=lambda rng, n: {"x": varied(rng, n), "y": Output(n)},
    launch=launch,
    reference=lambda x: {"y": Close.to_sum(running_sums(x), running_sums(abs(x)), terms=TILE)},
    budgets=[
        # Per block: 1,013; an exclusive scan made inclusive, 1,534; Kogge-Stone, 4,097.
        Budget(
            "flops",
            at_most=lambda n: 1600 * blocks_for(n, TILE),
            advice="Sweep up a tree and down again, so that most places sit out most steps.",
        ),
        # Per block: 55; an exclusive scan, whose way down swaps, 77; Kogge-Stone, 134 or more.
        Budget(
            "shared_store_requests",
            at_most=lambda n: 96 * blocks_for(n, TILE),
            advice="Write only the places that change, and give them to threads 0, 1, 2, ...",
        ),
        Budget(
            "accesses_per_thread",
            at_most=96,
            advice="Share the additions out: a thread makes at most one in each step.",
        ),
    ],
)

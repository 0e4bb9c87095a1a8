import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for, varied

BLOCK = 256


def launch(kogge_stone, x, y, n):
    kogge_stone((blocks_for(n, BLOCK),), (BLOCK,), (x, y, np.int32(n)))


def running_sums(x):
    tiles = np.pad(x, (0, -x.size % BLOCK)).reshape(-1, BLOCK)
    return tiles.cumsum(axis=1, dtype=np.float64).ravel()[: x.size]


exercise = Exercise(
    title="Scan a block by Kogge-Stone",
    chapter="Scan",
    signatures=["kogge_stone(const float* x, float* y, int n)"],
    cases=[Case(n=256), Case(n=1), Case(n=300), Case(n=2_277)],
    full_size=Case(n=8_000_057),
    arrays=lambda rng, n: {"x": varied(rng, n), "y": Output(n)},
    launch=launch,
    reference=lambda x: {"y": Close.to_sum(running_sums(x), running_sums(abs(x)), terms=BLOCK)},
    budgets=[
        # Eight steps of two loads and a store come to 28; two buffers and a copy back, to 60.
        Budget(
            "accesses_per_thread",
            at_most=64,
            advice="Reuse the other threads' sums: add the one 1 place back, then 2, 4, 8, ...",
        )
    ],
)

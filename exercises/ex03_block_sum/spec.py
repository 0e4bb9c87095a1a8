import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for, varied

BLOCK = 256
WARPS = BLOCK // 32


def launch(block_sum, x, partial, n):
    block_sum((blocks_for(n, BLOCK),), (BLOCK,), (x, partial, np.int32(n)))


def reference(x, n):
    x, starts = x.astype(np.float64), range(0, n, BLOCK)
    sums, magnitudes = np.add.reduceat(x, starts), np.add.reduceat(abs(x), starts)
    return {"partial": Close.to_sum(sums, magnitudes, terms=BLOCK)}


def one_per_warp(n):
    return blocks_for(n, BLOCK) * WARPS


NOT_BY_ATOMICS = "Atomics on one address take turns. Add pairs of elements side by side instead."

exercise = Exercise(
    title="Sum a block in shared memory",
    chapter="First steps",
    signatures=["block_sum(const float* x, float* partial, int n)"],
    cases=[Case(n=256), Case(n=1), Case(n=1000), Case(n=10_277)],
    full_size=Case(n=16_000_057),
    arrays=lambda rng, n: {"x": varied(rng, n), "partial": Output(blocks_for(n, BLOCK))},
    launch=launch,
    reference=reference,
    budgets=[
        # Eight steps of two loads and a store come to 28; a double-buffered tree needs 36.
        Budget(
            "accesses_per_thread",
            at_most=48,
            advice="Share the additions out: at each step, let half as many threads add a pair.",
        ),
        Budget("shared_atomics", at_most=one_per_warp, advice=NOT_BY_ATOMICS),
        Budget("global_atomics", at_most=one_per_warp, advice=NOT_BY_ATOMICS),
    ],
)

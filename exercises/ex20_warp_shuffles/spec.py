import math

import numpy as np

from autograder.exercise import Budget, Case, Exercise

BLOCK = 256
WARPS = BLOCK // 32
EXACT = 2**24  # float32 holds every whole number up to this


def arrays(rng, n):
    """Whole numbers, so small that every order of adding their products gives the same total."""
    largest = min(99, math.isqrt(EXACT // n))
    a, b = (rng.integers(1, largest + 1, n, np.int8).astype(np.float32) for _ in range(2))
    return {"a": a, "b": b, "total": np.zeros(1, np.float32)}


def launch(dot_product, a, b, total, n, blocks):
    dot_product((blocks,), (BLOCK,), (a, b, total, np.int32(n)))


def per_block(count):
    return lambda blocks: count * blocks


BY_SHUFFLES = "Add up each warp with shuffles, and put only the warps' sums in shared memory."

exercise = Exercise(
    title="Reduce with warp shuffles",
    chapter="Reduction",
    signatures=["dot_product(const float* a, const float* b, float* total, int n)"],
    cases=[
        Case(n=2000, blocks=3),
        Case(n=1, blocks=1),
        Case(n=300, blocks=4),
        Case(n=20_011, blocks=7),
    ],
    full_size=Case(n=4_000_037, blocks=1024),
    arrays=arrays,
    launch=launch,
    reference=lambda a, b: {"total": [(a * b).sum(dtype=np.float64)]},
    budgets=[
        Budget("barriers", at_most=per_block(2), advice=BY_SHUFFLES),
        # The warps' sums take 1 to 8 requests to collect; a tree takes 25.
        Budget("shared_load_requests", at_most=per_block(16), advice=BY_SHUFFLES),
        Budget("shared_atomics", at_most=per_block(WARPS), advice=BY_SHUFFLES),
        Budget(
            "global_atomics",
            at_most=per_block(1),
            advice="Combine the warps' sums first, and let one thread add the result to total.",
        ),
    ],
)

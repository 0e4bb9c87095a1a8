import numpy as np

from autograder.exercise import Budget, Case, Exercise, Output, blocks_for
from autograder.expectations import StartsWith

BLOCK = 256


def arrays(rng, n, percent_positive):
    x = rng.integers(1, 10_000, n, np.int32)
    rejects = x * rng.integers(-1, 1, n, np.int32)  # half of them are zeros
    return {
        "x": np.where(rng.integers(0, 100, n, np.int32) < percent_positive, x, rejects),
        "kept": Output(n, np.int32),
        "count": np.zeros(1, np.int32),
    }


def launch(keep_positive, x, kept, count, n):
    keep_positive((blocks_for(n, BLOCK),), (BLOCK,), (x, kept, count, np.int32(n)))


def reference(x):
    positive = x[x > 0]
    return {"kept": StartsWith(positive, in_any_order=True), "count": [positive.size]}


exercise = Exercise(
    title="Filter an array with warp votes",
    chapter="Filter",
    signatures=["keep_positive(const int* x, int* kept, int* count, int n)"],
    cases=[
        Case(n=512, percent_positive=50),
        Case(n=1, percent_positive=100),
        Case(n=301, percent_positive=100),
        Case(n=70, percent_positive=0),
        Case(n=1_000, percent_positive=3),
        Case(n=3_001, percent_positive=60),
    ],
    full_size=Case(n=4_000_057, percent_positive=40),
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        Budget(
            counter,
            at_most=lambda n: blocks_for(n, BLOCK) * (BLOCK // 32),
            advice="Let the warp vote, and let one lane reserve places for all that keep a value.",
        )
        for counter in ("global_atomics", "shared_atomics")
    ],
)

import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for, varied

BLOCK = 256
WARPS = BLOCK // 32


def arrays(rng, n, terms):
    # Each x is near 1 or -1, so that every term of the polynomial counts.
    x = rng.uniform(0.8, 1.1, n) * rng.choice([-1, 1], n)
    return {
        "x": x.astype(np.float32),
        "coefficients": varied(rng, terms),
        "marks": varied(rng, terms),
        "y": Output(n),
    }


def launch(two_jobs, x, coefficients, marks, y, n, terms):
    arguments = (x, coefficients, marks, y, np.int32(n), np.int32(terms))
    two_jobs((blocks_for(n, BLOCK),), (BLOCK,), arguments)


def reference(x, coefficients, marks, n, terms):
    even, odd = x[::2].astype(np.float64), x[1::2].astype(np.float64)
    values, magnitudes = np.full(n, np.inf), np.ones(n)
    values[::2] = np.polyval(coefficients, even)
    magnitudes[::2] = np.polyval(abs(coefficients), abs(even))
    for mark in marks:
        np.minimum(values[1::2], abs(odd - mark), out=values[1::2])
    return {"y": Close.to_sum(values, magnitudes, terms=2 * terms)}


def load_requests(n, terms):
    """A warp that does one job makes terms + 1, and one that does both 2 terms + 1."""
    return 3 * terms // 2 * WARPS * blocks_for(n, BLOCK)


exercise = Exercise(
    title="Keep a warp together",
    chapter="Warps",
    signatures=[
        "two_jobs(const float* x, const float* coefficients, const float* marks, float* y, "
        "int n, int terms)"
    ],
    cases=[
        Case(n=512, terms=5),
        Case(n=1, terms=1),
        Case(n=2, terms=3),
        Case(n=601, terms=9),
        Case(n=2500, terms=24),
    ],
    full_size=Case(n=2_000_003, terms=32),
    flops=lambda n, terms: 2 * n * terms,
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        # A split in every warp makes 8 a block. A ragged tail makes a few in the whole launch.
        Budget(
            "divergent_branches",
            at_most=lambda n: 2 * blocks_for(n, BLOCK),
            advice="Hand out the elements so that a warp's are all even or all odd.",
        ),
        Budget(
            "global_load_requests",
            at_most=load_requests,
            advice="A warp with even and odd elements runs both loops. Give it only one kind.",
        ),
    ],
)

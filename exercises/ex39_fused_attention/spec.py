import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for, varied

D = 16  # floats in a query, key or value
TILE = 32
SCALE = D**-0.5


def arrays(rng, heads, n):
    """The first component moves a query's scores by 0, 120 or -120, beyond what exp can take."""
    Q, K, V = (varied(rng, heads, n, D) for _ in range(3))
    Q[..., 0], K[..., 0] = np.resize([0, 24, -24], n), 20 + K[..., 0] / 16
    return {"Q": Q, "K": K, "V": V, "out": Output((heads, n, D))}


def launch(attention, Q, K, V, out, heads, n):
    attention((blocks_for(n, TILE), heads), (TILE,), (Q, K, V, out, np.int32(n)))


def reference(Q, K, V, n):
    Q, K, V = (array.astype(np.float64) for array in (Q, K, V))
    scores = SCALE * Q @ K.transpose(0, 2, 1)
    weights = np.exp(scores - scores.max(axis=2, keepdims=True)) * np.tri(n)
    weights /= weights.sum(axis=2, keepdims=True)
    # A score's absolute error becomes its weight's relative error, above and below the division.
    largest_score = SCALE * abs(Q) @ abs(K).max(axis=1)[..., None]
    return {"out": Close.to_sum(weights @ V, weights @ abs(V), terms=2 * (n + D * largest_score))}


def load_requests(heads, n):
    """Per block and tile of keys: staging makes 32, and reading K and V directly 1,024."""
    return 100 * heads * blocks_for(n, TILE) ** 2


exercise = Exercise(
    title="Fuse attention into one kernel",
    chapter="Language models",
    signatures=["attention(const float* Q, const float* K, const float* V, float* out, int n)"],
    cases=[Case(heads=2, n=35), Case(heads=1, n=1), Case(heads=3, n=5), Case(heads=1, n=72)],
    full_size=Case(heads=64, n=323),
    flops=lambda heads, n: 4 * D * heads * n * (n + 1) // 2,
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        Budget(
            "global_load_requests",
            at_most=load_requests,
            advice="Read keys and values from shared tiles, and keep the query and the sums in "
            "the thread's own arrays.",
        )
    ],
)

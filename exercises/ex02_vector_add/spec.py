import numpy as np

from autograder.exercise import Case, Close, Exercise, Output, blocks_for, varied

BLOCK = 256


def launch(vector_add, a, b, c, n):
    vector_add((blocks_for(n, BLOCK),), (BLOCK,), (a, b, c, np.int32(n)))


exercise = Exercise(
    title="Add two vectors",
    chapter="First steps",
    signatures=["vector_add(const float* a, const float* b, float* c, int n)"],
    cases=[Case(n=1000), Case(n=1), Case(n=256), Case(n=257), Case(n=70_001)],
    numba_cases=[Case(n=1000), Case(n=1), Case(n=256), Case(n=257), Case(n=20_001)],
    full_size=Case(n=8_000_003),
    arrays=lambda rng, n: {"a": varied(rng, n), "b": varied(rng, n), "c": Output(n)},
    launch=launch,
    reference=lambda a, b: {"c": Close.to_sum(a + b, abs(a) + abs(b), terms=2)},
)

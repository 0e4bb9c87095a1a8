import numpy as np

from autograder.exercise import Case, Exercise, Output, blocks_for
from autograder.expectations import SCRATCH

BLOCK = 128
UNREACHED = -1


def arrays(rng, n, edges, steps):
    """Random edges, each listed at both ends. Some vertices get none, and one gets many."""
    one, other = rng.integers(n, size=(2, edges))
    source, hub = n // 3, n - 1
    one[: min(edges // 10, 60)] = hub
    one[-3:] = source
    pairs = np.sort(np.concatenate([one * n + other, other * n + one]))
    level = np.full(n, UNREACHED, np.int32)
    level[source] = 0
    return {
        "row_start": np.searchsorted(pairs, np.arange(n + 1) * n).astype(np.int32),
        "neighbours": (pairs % n).astype(np.int32),
        "level": level,
        "spare": Output(n, np.int32),
        "found": np.zeros(steps + 1, np.int32),
    }


def launch(bfs_step, row_start, neighbours, level, spare, found, n, steps):
    """`steps` is even, so the last launch writes to `level`."""
    before, after = level, spare
    for depth in range(1, steps + 1):
        arguments = (row_start, neighbours, before, after, found, np.int32(n), np.int32(depth))
        bfs_step((blocks_for(n, BLOCK),), (BLOCK,), arguments)
        before, after = after, before


def reference(row_start, neighbours, level, steps):
    level, degrees = level.copy(), np.diff(row_start)
    for depth in range(1, steps + 1):
        seen = neighbours[np.repeat(level == depth - 1, degrees)]
        level[seen[level[seen] == UNREACHED]] = depth
    found = np.bincount(level[level > 0], minlength=steps + 1)
    return {"level": level, "spare": SCRATCH, "found": found}


exercise = Exercise(
    title="Search a graph, a thread per vertex",
    chapter="Graphs",
    signatures=[
        "bfs_step(const int* row_start, const int* neighbours, const int* before, int* after, "
        "int* found, int n, int depth)"
    ],
    cases=[
        Case(n=100, edges=150, steps=10),
        Case(n=1, edges=1, steps=2),
        Case(n=256, edges=300, steps=4),
        Case(n=601, edges=2000, steps=6),
    ],
    full_size=Case(n=500_009, edges=1_500_000, steps=12),
    arrays=arrays,
    launch=launch,
    reference=reference,
)

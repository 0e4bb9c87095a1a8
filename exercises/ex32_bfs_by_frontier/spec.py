import numpy as np

from autograder.exercise import Budget, Case, Exercise, Output
from autograder.expectations import SCRATCH

BLOCK = 128
UNREACHED = -1


def arrays(rng, n, edges, children, steps):
    """A tree, which bounds the number of levels, and random edges. None leads to 2% of vertices."""
    reachable = n - n // 50
    child = np.arange(1, reachable)
    tails = np.concatenate([(child - 1) // children, rng.integers(n, size=edges - child.size)])
    heads = np.concatenate([child, rng.integers(reachable, size=edges - child.size)])
    names = rng.permutation(n)
    pairs = np.sort(names[tails] * n + names[heads])
    level, queue = np.full((2, n), UNREACHED, np.int32)
    sizes = np.zeros(steps + 1, np.int32)
    level[names[0]], queue[0], sizes[0] = 0, names[0], 1
    return {
        "row_start": np.searchsorted(pairs, np.arange(n + 1) * n).astype(np.int32),
        "neighbours": (pairs % n).astype(np.int32),
        "level": level.copy(),
        "queue": queue.copy(),
        "spare": Output(n, np.int32),
        "sizes": sizes,
    }


def launch(bfs_frontier, row_start, neighbours, level, queue, spare, sizes, steps, blocks):
    for depth in range(1, steps + 1):
        arguments = (row_start, neighbours, queue, spare, sizes, level, np.int32(depth))
        bfs_frontier((blocks,), (BLOCK,), arguments)
        queue, spare = spare, queue


def reference(row_start, neighbours, level, steps):
    level, degrees = level.copy(), np.diff(row_start)
    for depth in range(1, steps + 1):
        seen = neighbours[np.repeat(level == depth - 1, degrees)]
        level[seen[level[seen] == UNREACHED]] = depth
    sizes = np.bincount(level[level >= 0], minlength=steps + 1)
    return {"level": level, "sizes": sizes, "queue": SCRATCH, "spare": SCRATCH}


exercise = Exercise(
    title="Search a graph by its frontier",
    chapter="Graphs",
    signatures=[
        "bfs_frontier(const int* row_start, const int* neighbours, const int* frontier, "
        "int* next_frontier, int* sizes, int* level, int depth)"
    ],
    cases=[
        Case(n=100, edges=250, children=2, steps=7, blocks=1),
        Case(n=1, edges=1, children=1, steps=2, blocks=1),
        Case(n=10, edges=10, children=1, steps=9, blocks=1),
        Case(n=1300, edges=1500, children=40, steps=3, blocks=2),  # overfills a block's queue
        Case(n=2000, edges=6000, children=3, steps=8, blocks=3),  # follows every reachable edge
    ],
    full_size=Case(n=700_001, edges=2_800_000, children=3, steps=13, blocks=2048),
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        # Claiming costs one per edge. A global queue adds nearly n, and block queues a few dozen.
        Budget(
            "global_atomics",
            at_most=lambda n, edges: edges + n // 2,
            advice="Collect new vertices in shared memory, and reserve room for them all at once.",
        )
    ],
)

import numpy as np

from autograder.exercise import Budget, Case, Exercise, Output, blocks_for
from autograder.expectations import SCRATCH, Satisfies

BLOCK = 256


def arrays(rng, n):
    return {
        "x": rng.integers(1, 100, n, np.int32),
        "y": Output(n, np.int32),
        "ticket": np.zeros(1, np.int32),
        "sums": Output(blocks_for(n, BLOCK), np.int32),
        "ready": np.zeros(blocks_for(n, BLOCK), np.int32),
    }


def launch(chained_scan, x, y, ticket, sums, ready, n):
    chained_scan((blocks_for(n, BLOCK),), (BLOCK,), (x, y, ticket, sums, ready, np.int32(n)))


def reference(x, n):
    blocks = blocks_for(n, BLOCK)

    def one_each(ticket):
        if ticket[0] == blocks:
            return None
        return (
            f"ticket[0] ends at {ticket[0]}, but should end at {blocks}. Each block must take "
            "exactly one ticket, and use it in place of its own index to choose its tile."
        )

    return {"y": x.cumsum(), "ticket": Satisfies(one_each), "sums": SCRATCH, "ready": SCRATCH}


exercise = Exercise(
    title="Scan in a single pass",
    chapter="Scan",
    signatures=["chained_scan(const int* x, int* y, int* ticket, int* sums, int* ready, int n)"],
    cases=[Case(n=1000), Case(n=1), Case(n=512), Case(n=2_405)],
    full_size=Case(n=2_000_057),
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        # A tile is 32 sectors. Waiting is not limited: how long it lasts is not up to the answer.
        Budget(
            "global_load_sectors",
            at_most=lambda n: 80 * blocks_for(n, BLOCK),
            advice="Read only this block's tile of x, and get the rest from the tile before.",
        )
    ],
)

import numpy as np

from autograder.exercise import Case, Exercise, Output, blocks_for
from autograder.expectations import SCRATCH


def arrays(rng, n, block):
    tiles = blocks_for(n, block)
    return {
        "x": rng.integers(1, 100, n, np.int32),
        "y": Output(n, np.int32),
        "totals": Output(tiles, np.int32),
        "sums": Output(tiles, np.int32),
        "totals2": Output(blocks_for(tiles, block), np.int32),
        "sums2": Output(blocks_for(tiles, block), np.int32),
        "totals3": Output(1, np.int32),  # so n may be at most block ** 3
    }


def launch(scan_tiles, add_sums, x, y, totals, sums, totals2, sums2, totals3, block):
    levels = [(totals, sums), (totals2, sums2), (totals3, None)]

    def scan(x, y, level):
        totals, sums = levels[level]
        grid, n = (totals.size,), np.int32(x.size)
        scan_tiles(grid, (block,), (x, y, totals, n))
        if totals.size > 1:
            scan(totals, sums, level + 1)
            add_sums(grid, (block,), (y, sums, n))

    scan(x, y, 0)


def reference(x, n, block):
    results = {"y": x.cumsum(), "totals": np.add.reduceat(x, range(0, n, block))}
    return results | dict.fromkeys(["sums", "totals2", "sums2", "totals3"], SCRATCH)


exercise = Exercise(
    title="Scan an array of any length",
    chapter="Scan",
    signatures=[
        "scan_tiles(const int* x, int* y, int* totals, int n)",
        "add_sums(int* y, const int* sums, int n)",
    ],
    cases=[
        Case(n=700, block=256),
        Case(n=1, block=256),
        Case(n=512, block=256),
        Case(n=1_100, block=32),  # three levels
    ],
    full_size=Case(n=8_000_057, block=256),
    arrays=arrays,
    launch=launch,
    reference=reference,
)

import numpy as np

from autograder.exercise import Case, Exercise, Output, blocks_for

SIDE = 16
WEIGHTS = (299, 587, 114)  # thousandths of red, green and blue


def arrays(rng, width, height):
    return {
        "rgb": rng.integers(0, 256, (height, width, 3), np.uint8),
        "grey": Output((height, width), np.uint8),
    }


def launch(to_grey, rgb, grey, width, height):
    grid = (blocks_for(width, SIDE), blocks_for(height, SIDE))
    to_grey(grid, (SIDE, SIDE), (rgb, grey, np.int32(width), np.int32(height)))


def reference(rgb):
    total = sum(rgb[..., c].astype(np.int32) * weight for c, weight in enumerate(WEIGHTS))
    return {"grey": (total // 1000).astype(np.uint8)}


exercise = Exercise(
    title="Turn a colour image grey",
    chapter="Grids",
    signatures=["to_grey(const unsigned char* rgb, unsigned char* grey, int width, int height)"],
    cases=[
        Case(width=40, height=25),
        Case(width=1, height=1),
        Case(width=32, height=16),
        Case(width=7, height=50),
        Case(width=81, height=35),
    ],
    full_size=Case(width=4001, height=3001),
    arrays=arrays,
    launch=launch,
    reference=reference,
)

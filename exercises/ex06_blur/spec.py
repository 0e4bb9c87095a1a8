import numpy as np

from autograder.exercise import Case, Exercise, Output, blocks_for

SIDE = 16


def arrays(rng, width, height):
    return {
        "image": rng.integers(0, 256, (height, width), np.uint8),
        "blurred": Output((height, width), np.uint8),
    }


def launch(blur, image, blurred, width, height, radius):
    grid = (blocks_for(width, SIDE), blocks_for(height, SIDE))
    blur(grid, (SIDE, SIDE), (image, blurred, np.int32(width), np.int32(height), np.int32(radius)))


def window_sums(values, radius):
    """Zeros around the image add nothing to a sum."""
    height, width = values.shape
    padded, offsets = np.pad(values, radius), range(2 * radius + 1)
    down = sum(padded[offset : offset + height] for offset in offsets)
    return sum(down[:, offset : offset + width] for offset in offsets)


def reference(image, radius):
    sums = window_sums(image.astype(np.int32), radius)
    counts = window_sums(np.ones(image.shape, np.int32), radius)
    return {"blurred": (sums // counts).astype(np.uint8)}


exercise = Exercise(
    title="Blur an image",
    chapter="Grids",
    signatures=[
        "blur(const unsigned char* image, unsigned char* blurred, "
        "int width, int height, int radius)"
    ],
    cases=[
        Case(width=37, height=21, radius=1),
        Case(width=1, height=1, radius=2),
        Case(width=16, height=16, radius=0),
        Case(width=5, height=40, radius=7),
        Case(width=70, height=35, radius=2),
    ],
    full_size=Case(width=3001, height=2001, radius=2),
    arrays=arrays,
    launch=launch,
    reference=reference,
)

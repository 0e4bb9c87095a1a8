import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for, varied

TILE = 16
WARPS = TILE * TILE // 32
RADIUS = 2
FILTER = np.array(
    [
        [-1, -2, -3, -1, 1],
        [-2, -4, -6, 2, 3],
        [-3, -5, 8, 6, 2],
        [-1, 3, 7, 4, 1],
        [1, 2, 3, 1, -2],
    ],
    dtype=np.float32,
)


def reference(image, height, width):
    padded, out = np.pad(image.astype(np.float64), RADIUS), np.zeros((height, width))
    for (row, column), weight in np.ndenumerate(FILTER):
        out += weight * padded[row : row + height, column : column + width]
    return {"out": Close.to_sum(out, abs(FILTER).sum() * abs(image).max(), terms=FILTER.size)}


def arrays(rng, height, width):
    image = varied(rng, height, width)
    return {"image": image, "weights": FILTER.copy(), "out": Output((height, width))}


def launch(convolve, image, weights, out, height, width):
    grid = (blocks_for(width, TILE), blocks_for(height, TILE))
    convolve(grid, (TILE, TILE), (image, weights, out, np.int32(height), np.int32(width)))


def load_requests(height, width):
    """Per warp: the pixels take 25, and weights in global memory 25 more."""
    return 32 * WARPS * blocks_for(height, TILE) * blocks_for(width, TILE)


exercise = Exercise(
    title="Convolve with constant memory",
    chapter="Convolution",
    signatures=[
        "convolve(const float* image, const float* weights, float* out, int height, int width)"
    ],
    cases=[
        Case(height=20, width=37),
        Case(height=1, width=1),
        Case(height=33, width=3),
        Case(height=16, width=16),
        Case(height=47, width=61),
    ],
    full_size=Case(height=1900, width=2100),
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        Budget(
            "global_load_requests",
            at_most=load_requests,
            advice="Read the filter from constant memory, and only the pixels from global memory.",
        )
    ],
)

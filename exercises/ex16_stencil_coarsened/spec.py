import math

import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for, varied

IN_TILE = 16
OUT_TILE = IN_TILE - 2
DEPTH = 16
WARPS = IN_TILE**2 // 32
CENTRE, ALONG_X, ALONG_Y, ALONG_Z = 0.4, 0.15, 0.1, 0.05


def arrays(rng, nx, ny, nz):
    return {"before": varied(rng, nz, ny, nx), "after": Output((nz, ny, nx))}


def grid(nx, ny, nz):
    return blocks_for(nx, OUT_TILE), blocks_for(ny, OUT_TILE), blocks_for(nz, DEPTH)


def launch(stencil_coarsened, before, after, nx, ny, nz):
    sizes = np.int32(nx), np.int32(ny), np.int32(nz)
    stencil_coarsened(grid(nx, ny, nz), (IN_TILE, IN_TILE), (before, after, *sizes))


def reference(before):
    padded = np.pad(before.astype(np.float64), 1)
    after = CENTRE * padded[1:-1, 1:-1, 1:-1]
    after += ALONG_X * (padded[1:-1, 1:-1, :-2] + padded[1:-1, 1:-1, 2:])
    after += ALONG_Y * (padded[1:-1, :-2, 1:-1] + padded[1:-1, 2:, 1:-1])
    after += ALONG_Z * (padded[:-2, 1:-1, 1:-1] + padded[2:, 1:-1, 1:-1])
    # The weights add up to 1. The eighth term allows for rounding them to float32.
    return {"after": Close.to_sum(after, abs(before).max(), terms=8)}


def per_warp_and_plane(count):
    return lambda nx, ny, nz: count * WARPS * DEPTH * math.prod(grid(nx, ny, nz))


exercise = Exercise(
    title="Coarsen a stencil, in registers",
    chapter="Stencil",
    signatures=["stencil_coarsened(const float* before, float* after, int nx, int ny, int nz)"],
    cases=[
        Case(nx=9, ny=17, nz=19),
        Case(nx=1, ny=1, nz=1),
        Case(nx=30, ny=5, nz=3),
        Case(nx=16, ny=28, nz=32),  # whole tiles along y and z, so that no warp is idle
    ],
    full_size=Case(nx=200, ny=190, nz=170),
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        # Loading each plane once takes 18 for 16 planes; loading three afresh takes 48.
        Budget(
            "global_load_requests",
            at_most=per_warp_and_plane(2),
            advice="Load one new point at each step, and keep the two that you already have.",
        ),
        # The neighbours in the plane take 4 and the centre 1; three shared planes take 7.
        Budget(
            "shared_load_requests",
            at_most=per_warp_and_plane(6),
            advice="Only this thread needs its neighbours along z. Keep them in local variables.",
        ),
    ],
)

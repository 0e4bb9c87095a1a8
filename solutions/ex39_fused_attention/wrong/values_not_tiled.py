# Expect over-budget: right, but every thread loads every value.

import math

from numba import cuda, float32

D = 16
TILE = 32
SCALE = 0.25


@cuda.jit(device=True)
def load_tile(tile, X, head, start, n):
    """The block fills `tile` with a head's tokens from `start` on, and with zeros past the last."""
    for e in range(cuda.threadIdx.x, TILE * D, TILE):
        exists = start + e // D < n
        tile[e // D, e % D] = X[(head * n + start) * D + e] if exists else float32(0)


@cuda.jit
def attention(Q, K, V, out, n):
    keys = cuda.shared.array((TILE, D), float32)

    head, first = cuda.blockIdx.y, cuda.blockIdx.x * TILE
    i = first + cuda.threadIdx.x
    row = (head * n + i) * D

    top, total = float32(-math.inf), float32(0)
    query = cuda.local.array(D, float32)
    sums = cuda.local.array(D, float32)
    for d in range(D):
        query[d] = Q[row + d] * float32(SCALE) if i < n else float32(0)
        sums[d] = 0

    for start in range(0, first + 1, TILE):
        load_tile(keys, K, head, start, n)
        cuda.syncthreads()

        visible = min(TILE, i - start + 1) if i < n else 0
        for j in range(visible):
            score = float32(0)
            for d in range(D):
                score += query[d] * keys[j, d]

            new_top = max(top, score)
            shrink, weight = math.exp(top - new_top), math.exp(score - new_top)
            total = total * shrink + weight
            for d in range(D):
                sums[d] = sums[d] * shrink + weight * V[(head * n + start + j) * D + d]
            top = new_top
        cuda.syncthreads()

    if i < n:
        for d in range(D):
            out[row + d] = sums[d] / total

# Expect global-race: only lane 0 knows where the warp's places start.

from numba import cuda

ALL_LANES = 0xFFFFFFFF


@cuda.jit
def keep_positive(x, kept, count, n):
    i = cuda.grid(1)
    lane = cuda.threadIdx.x % 32

    value = x[i] if i < n else 0
    keep = value > 0
    votes = cuda.ballot_sync(ALL_LANES, keep)

    start = 0
    if lane == 0 and votes != 0:
        start = cuda.atomic.add(count, 0, cuda.popc(votes))

    if keep:
        below = (1 << lane) - 1
        kept[start + cuda.popc(votes & below)] = value

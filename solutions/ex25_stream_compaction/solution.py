from numba import cuda

ALL_LANES = 0xFFFFFFFF


@cuda.jit
def keep_positive(x, kept, count, n):
    i = cuda.grid(1)
    lane = cuda.threadIdx.x % 32

    # A lane with no element stays, and votes no.
    value = x[i] if i < n else 0
    keep = value > 0
    votes = cuda.ballot_sync(ALL_LANES, keep)

    # Lane 0 reserves places for the whole warp, if it needs any.
    start = 0
    if lane == 0 and votes != 0:
        start = cuda.atomic.add(count, 0, cuda.popc(votes))
    start = cuda.shfl_sync(ALL_LANES, start, 0)

    if keep:
        below = (1 << lane) - 1  # a 1 for each lane before this one
        kept[start + cuda.popc(votes & below)] = value

from numba import cuda, float32

BLOCK = 256
WARPS = BLOCK // 32
ALL_LANES = 0xFFFFFFFF


@cuda.jit(device=True)
def warp_sum(value):
    """Every lane of a warp must call this. Lane 0 gets the sum of all 32 values."""
    offset = 16
    while offset > 0:
        # No `if`: the upper lanes make sums that nobody uses, but they must offer their values.
        value += cuda.shfl_down_sync(ALL_LANES, value, offset)
        offset //= 2
    return value


@cuda.jit
def dot_product(a, b, total, n):
    sums = cuda.shared.array(WARPS, float32)
    lane, warp = cuda.threadIdx.x % 32, cuda.threadIdx.x // 32

    own = float32(0)
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        own += a[i] * b[i]

    own = warp_sum(own)
    if lane == 0:
        sums[warp] = own
    cuda.syncthreads()  # a shuffle cannot reach another warp

    # The whole first warp takes this branch, so the full mask is still true.
    if warp == 0:
        own = warp_sum(sums[lane] if lane < WARPS else float32(0))
        if lane == 0:
            cuda.atomic.add(total, 0, own)

from numba import cuda, int32

BLOCK = 128
ITEMS = 7  # outputs per thread
TILE = BLOCK * ITEMS


# Given: how many of the merge's first k outputs come from a. k is at most m + n.
@cuda.jit(device=True)
def co_rank(k, a, m, b, n):
    low, high = max(0, k - n), min(k, m)
    while low < high:
        i = (low + high) // 2
        if a[i] <= b[k - i - 1]:
            low = i + 1  # a[i] goes before an element that we took from b, so i is too few
        else:
            high = i
    return low


# Given: writes ITEMS outputs of the merge, from out[first] on, or as many of them as exist.
@cuda.jit(device=True)
def merge_stretch(first, a, m, b, n, out):
    first = min(first, m + n)
    i = co_rank(first, a, m, b, n)
    j = first - i
    for k in range(first, min(first + ITEMS, m + n)):
        if j == n or (i < m and a[i] <= b[j]):
            out[k] = a[i]
            i += 1
        else:
            out[k] = b[j]
            j += 1


@cuda.jit
def merge_tiled(a, b, c, m, n):
    ends = cuda.shared.array(2, int32)  # where the tile's piece of a starts and ends
    pieces = cuda.shared.array(TILE, int32)  # the piece of a, then the piece of b
    merged = cuda.shared.array(TILE, int32)
    t = cuda.threadIdx.x
    start = cuda.blockIdx.x * TILE
    count = min(TILE, m + n - start)

    # The only searches in global memory: one for each end of the tile, side by side.
    if t < 2:
        ends[t] = co_rank(start + t * count, a, m, b, n)
    cuda.syncthreads()
    a_start = ends[0]
    a_count = ends[1] - a_start
    b_start, b_count = start - a_start, count - a_count

    for p in range(t, count, BLOCK):
        pieces[p] = a[a_start + p] if p < a_count else b[b_start + p - a_count]
    cuda.syncthreads()  # a thread's search may look anywhere in the pieces

    merge_stretch(t * ITEMS, pieces, a_count, pieces[a_count:], b_count, merged)
    cuda.syncthreads()  # a thread stores what others merged

    for p in range(t, count, BLOCK):
        c[start + p] = merged[p]

# Expect shared-race: a thread stores places that others are still merging.

from numba import cuda, int32

BLOCK = 128
ITEMS = 7
TILE = BLOCK * ITEMS


@cuda.jit(device=True)
def co_rank(k, a, m, b, n):
    low, high = max(0, k - n), min(k, m)
    while low < high:
        i = (low + high) // 2
        if a[i] <= b[k - i - 1]:
            low = i + 1
        else:
            high = i
    return low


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
    ends = cuda.shared.array(2, int32)
    pieces = cuda.shared.array(TILE, int32)
    merged = cuda.shared.array(TILE, int32)
    t = cuda.threadIdx.x
    start = cuda.blockIdx.x * TILE
    count = min(TILE, m + n - start)

    if t < 2:
        ends[t] = co_rank(start + t * count, a, m, b, n)
    cuda.syncthreads()
    a_start = ends[0]
    a_count = ends[1] - a_start
    b_start, b_count = start - a_start, count - a_count

    for p in range(t, count, BLOCK):
        pieces[p] = a[a_start + p] if p < a_count else b[b_start + p - a_count]
    cuda.syncthreads()

    merge_stretch(t * ITEMS, pieces, a_count, pieces[a_count:], b_count, merged)

    for p in range(t, count, BLOCK):
        c[start + p] = merged[p]

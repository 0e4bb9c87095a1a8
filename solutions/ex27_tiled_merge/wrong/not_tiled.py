# Expect over-budget: right, but every thread works in global memory.

from numba import cuda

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
    merge_stretch(cuda.grid(1) * ITEMS, a, m, b, n, c)

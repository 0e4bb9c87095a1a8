# Expect over-budget: right, but it tries one guess after another.

from numba import cuda

ITEMS = 8


@cuda.jit(device=True)
def co_rank(k, a, m, b, n):
    low, high = max(0, k - n), min(k, m)
    while low < high:
        i = low
        if a[i] <= b[k - i - 1]:
            low = i + 1
        else:
            high = i
    return low


@cuda.jit
def merge(a, b, c, origin, m, n):
    first = min(cuda.grid(1) * ITEMS, m + n)
    last = min(first + ITEMS, m + n)

    i = co_rank(first, a, m, b, n)
    j = first - i

    for k in range(first, last):
        if j == n or (i < m and a[i] <= b[j]):
            c[k] = a[i]
            origin[k] = i
            i += 1
        else:
            c[k] = b[j]
            origin[k] = m + j
            j += 1

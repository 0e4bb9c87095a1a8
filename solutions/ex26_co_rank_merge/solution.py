from numba import cuda

ITEMS = 8  # outputs per thread


# How many of the merge's first k outputs come from a.
@cuda.jit(device=True)
def co_rank(k, a, m, b, n):
    # The answer lies in low..high. We never try high itself, so both reads are in bounds.
    low, high = max(0, k - n), min(k, m)
    while low < high:
        i = (low + high) // 2
        if a[i] <= b[k - i - 1]:
            low = i + 1  # a[i] goes before an element that we took from b, so i is too few
        else:
            high = i
    return low


@cuda.jit
def merge(a, b, c, origin, m, n):
    # A thread past the end gets an empty stretch.
    first = min(cuda.grid(1) * ITEMS, m + n)
    last = min(first + ITEMS, m + n)

    i = co_rank(first, a, m, b, n)
    j = first - i

    for k in range(first, last):
        # Ties go to a, just as in co_rank. Neither input is read once it has run out.
        if j == n or (i < m and a[i] <= b[j]):
            c[k] = a[i]
            origin[k] = i
            i += 1
        else:
            c[k] = b[j]
            origin[k] = m + j
            j += 1

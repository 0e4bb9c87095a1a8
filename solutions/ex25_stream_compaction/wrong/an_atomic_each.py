# Expect over-budget: right, but every element that is kept takes its turn at the counter.

from numba import cuda


@cuda.jit
def keep_positive(x, kept, count, n):
    i = cuda.grid(1)
    if i < n and x[i] > 0:
        kept[cuda.atomic.add(count, 0, 1)] = x[i]

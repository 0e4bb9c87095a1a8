from numba import cuda

UNREACHED = -1


@cuda.jit
def bfs_step(row_start, neighbours, before, after, found, n, depth):
    v = cuda.grid(1)
    if v >= n:
        return

    level = before[v]
    if level == UNREACHED:
        for e in range(row_start[v], row_start[v + 1]):
            # Nobody writes `before` in this launch, so any thread may read any of it.
            if before[neighbours[e]] == depth - 1:
                level = depth
                cuda.atomic.add(found, depth, 1)
                break  # one neighbour is enough, and a second must not count v again

    # Changed or not: the next launch sees only `after`.
    after[v] = level

# Expect global-race: neighbours read a level while it is written.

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
            if before[neighbours[e]] == depth - 1:
                level = depth
                before[v] = depth
                cuda.atomic.add(found, depth, 1)
                break

    after[v] = level

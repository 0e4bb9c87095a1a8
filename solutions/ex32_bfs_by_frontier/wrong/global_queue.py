# Expect over-budget: right, but every new vertex waits on one counter.

from numba import cuda

UNREACHED = -1
CAPACITY = 1024


@cuda.jit
def bfs_frontier(row_start, neighbours, frontier, next_frontier, sizes, level, depth):
    for i in range(cuda.grid(1), sizes[depth - 1], cuda.gridsize(1)):
        v = frontier[i]
        for e in range(row_start[v], row_start[v + 1]):
            u = neighbours[e]
            if cuda.atomic.cas(level, u, UNREACHED, depth) == UNREACHED:
                next_frontier[cuda.atomic.add(sizes, depth, 1)] = u

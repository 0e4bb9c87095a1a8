from numba import cuda, int32

UNREACHED = -1
CAPACITY = 1024


@cuda.jit
def bfs_frontier(row_start, neighbours, frontier, next_frontier, sizes, level, depth):
    queue = cuda.shared.array(CAPACITY, int32)
    count = cuda.shared.array(1, int32)  # of the slots asked for, perhaps too many
    base = cuda.shared.array(1, int32)  # where the queue goes in next_frontier

    t = cuda.threadIdx.x
    if t == 0:
        count[0] = 0
    cuda.syncthreads()

    for i in range(cuda.grid(1), sizes[depth - 1], cuda.gridsize(1)):
        v = frontier[i]
        for e in range(row_start[v], row_start[v + 1]):
            u = neighbours[e]
            # Of all the threads that find u, exactly one gets UNREACHED back.
            if cuda.atomic.cas(level, u, UNREACHED, depth) == UNREACHED:
                slot = cuda.atomic.add(count, 0, 1)
                if slot < CAPACITY:
                    queue[slot] = u
                else:
                    next_frontier[cuda.atomic.add(sizes, depth, 1)] = u
    cuda.syncthreads()  # the queue and its count are final

    queued = min(count[0], CAPACITY)
    if t == 0 and queued != 0:
        base[0] = cuda.atomic.add(sizes, depth, queued)
    cuda.syncthreads()  # everyone can see base

    # Neighbouring threads write neighbouring elements, so the copy is coalesced.
    for i in range(t, queued, cuda.blockDim.x):
        next_frontier[base[0] + i] = queue[i]

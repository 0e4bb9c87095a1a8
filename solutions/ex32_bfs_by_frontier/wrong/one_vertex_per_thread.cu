// Expect wrong-result: the frontier can be longer than the grid.

#define UNREACHED (-1)
#define CAPACITY 1024

extern "C" __global__ void bfs_frontier(const int* row_start, const int* neighbours,
                                        const int* frontier, int* next_frontier, int* sizes,
                                        int* level, int depth) {
    __shared__ int queue[CAPACITY];
    __shared__ int count;
    __shared__ int base;

    if (threadIdx.x == 0) count = 0;
    __syncthreads();

    int size = sizes[depth - 1];
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    if (first < size) {
        int v = frontier[first];
        int end = row_start[v + 1];
        for (int e = row_start[v]; e < end; ++e) {
            int u = neighbours[e];
            if (atomicCAS(&level[u], UNREACHED, depth) == UNREACHED) {
                int slot = atomicAdd(&count, 1);
                if (slot < CAPACITY) {
                    queue[slot] = u;
                } else {
                    next_frontier[atomicAdd(&sizes[depth], 1)] = u;
                }
            }
        }
    }
    __syncthreads();

    int queued = min(count, CAPACITY);
    if (threadIdx.x == 0 && queued != 0) base = atomicAdd(&sizes[depth], queued);
    __syncthreads();

    for (int i = threadIdx.x; i < queued; i += blockDim.x) {
        next_frontier[base + i] = queue[i];
    }
}

// Expect over-budget: right, but every new vertex waits on one counter.

#define UNREACHED (-1)
#define CAPACITY 1024

extern "C" __global__ void bfs_frontier(const int* row_start, const int* neighbours,
                                        const int* frontier, int* next_frontier, int* sizes,
                                        int* level, int depth) {
    int size = sizes[depth - 1];
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
        int v = frontier[i];
        for (int e = row_start[v]; e < row_start[v + 1]; ++e) {
            int u = neighbours[e];
            if (atomicCAS(&level[u], UNREACHED, depth) == UNREACHED) {
                next_frontier[atomicAdd(&sizes[depth], 1)] = u;
            }
        }
    }
}

// Expect wrong-result: a vertex is counted once per neighbour that finds it.

#define UNREACHED (-1)

extern "C" __global__ void bfs_step(const int* row_start, const int* neighbours, const int* before,
                                    int* after, int* found, int n, int depth) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n) return;

    int level = before[v];
    if (level == UNREACHED) {
        int end = row_start[v + 1];
        for (int e = row_start[v]; e < end; ++e) {
            if (before[neighbours[e]] == depth - 1) {
                level = depth;
                atomicAdd(&found[depth], 1);
            }
        }
    }

    after[v] = level;
}

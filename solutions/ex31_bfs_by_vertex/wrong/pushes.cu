// Expect global-race: a neighbour's own thread writes the same element.

#define UNREACHED (-1)

extern "C" __global__ void bfs_step(const int* row_start, const int* neighbours, const int* before,
                                    int* after, int* found, int n, int depth) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n) return;

    after[v] = before[v];
    if (before[v] == depth - 1) {
        for (int e = row_start[v]; e < row_start[v + 1]; ++e) {
            if (before[neighbours[e]] == UNREACHED) {
                after[neighbours[e]] = depth;
                atomicAdd(&found[depth], 1);
            }
        }
    }
}

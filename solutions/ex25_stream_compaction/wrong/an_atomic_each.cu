// Expect over-budget: right, but every element that is kept takes its turn at the counter.

extern "C" __global__ void keep_positive(const int* x, int* kept, int* count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && x[i] > 0) {
        kept[atomicAdd(count, 1)] = x[i];
    }
}

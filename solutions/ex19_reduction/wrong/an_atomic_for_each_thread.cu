// Expect over-budget: right, but every thread queues for one address.

#define BLOCK 256

extern "C" __global__ void reduce_sum(const float* x, float* total, int n) {
    int t = threadIdx.x;

    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + t; i < n; i += gridDim.x * BLOCK) {
        sum += x[i];
    }
    atomicAdd(total, sum);
}

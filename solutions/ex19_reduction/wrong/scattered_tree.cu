// Expect over-budget: right, but every warp keeps working for a few of its lanes.

#define BLOCK 256

extern "C" __global__ void reduce_sum(const float* x, float* total, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;

    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + t; i < n; i += gridDim.x * BLOCK) {
        sum += x[i];
    }
    s[t] = sum;

    for (int stride = 1; stride < BLOCK; stride *= 2) {
        __syncthreads();
        if (t % (2 * stride) == 0) {
            s[t] += s[t + stride];
        }
    }

    if (t == 0) {
        atomicAdd(total, s[0]);
    }
}

// Expect over-budget: right, but every step goes through memory and a barrier.

#define BLOCK 256

extern "C" __global__ void dot_product(const float* a, const float* b, float* total, int n) {
    __shared__ float sums[BLOCK];
    int t = threadIdx.x;

    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) {
        sum += a[i] * b[i];
    }

    sums[t] = sum;
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (t < stride) sums[t] += sums[t + stride];
    }
    if (t == 0) atomicAdd(total, sums[0]);
}

// Expect over-budget: right, but it pays for a whole tree every 256 elements.

#define BLOCK 256

extern "C" __global__ void reduce_sum(const float* x, float* total, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;

    for (int start = blockIdx.x * BLOCK; start < n; start += gridDim.x * BLOCK) {
        s[t] = start + t < n ? x[start + t] : 0.0f;
        for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
            __syncthreads();
            if (t < stride) s[t] += s[t + stride];
        }
        if (t == 0) atomicAdd(total, s[0]);
        __syncthreads();
    }
}

// Expect shared-race: lanes of one warp need not run in step.

#define BLOCK 256

extern "C" __global__ void block_sum(const float* x, float* partial, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;

    s[t] = i < n ? x[i] : 0.0f;

    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        if (stride >= 32) __syncthreads();
        if (t < stride) {
            s[t] += s[t + stride];
        }
    }

    if (t == 0) {
        partial[blockIdx.x] = s[0];
    }
}

// Expect barrier-divergence: idle threads wait at another barrier.

#define BLOCK 256

extern "C" __global__ void block_sum(const float* x, float* partial, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;

    s[t] = i < n ? x[i] : 0.0f;
    __syncthreads();

    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        if (t < stride) {
            s[t] += s[t + stride];
            __syncthreads();
        }
    }

    __syncthreads();
    if (t == 0) {
        partial[blockIdx.x] = s[0];
    }
}

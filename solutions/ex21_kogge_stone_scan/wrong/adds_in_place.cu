// Expect shared-race: a step overwrites sums that it also reads.

#define BLOCK 256

extern "C" __global__ void kogge_stone(const float* x, float* y, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;

    s[t] = i < n ? x[i] : 0.0f;

    for (int stride = 1; stride < BLOCK; stride *= 2) {
        __syncthreads();
        if (t >= stride) {
            s[t] += s[t - stride];
        }
    }

    if (i < n) {
        y[i] = s[t];
    }
}

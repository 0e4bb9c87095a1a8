// Expect over-budget: right, but with four times the additions.

#define BLOCK 256
#define TILE (2 * BLOCK)

extern "C" __global__ void brent_kung(const float* x, float* y, int n) {
    __shared__ float s[TILE];
    int t = threadIdx.x;
    int start = blockIdx.x * TILE;

    for (int p = t; p < TILE; p += BLOCK) {
        s[p] = start + p < n ? x[start + p] : 0.0f;
    }

    for (int stride = 1; stride < TILE; stride *= 2) {
        __syncthreads();
        float low = t >= stride ? s[t - stride] : 0.0f;
        float high = s[t + BLOCK - stride];
        __syncthreads();
        if (t >= stride) s[t] += low;
        s[t + BLOCK] += high;
    }

    __syncthreads();
    for (int p = t; p < TILE; p += BLOCK) {
        if (start + p < n) {
            y[start + p] = s[p];
        }
    }
}

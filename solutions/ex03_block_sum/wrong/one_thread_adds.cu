// Expect over-budget: right, but 255 threads stand idle.

#define BLOCK 256

extern "C" __global__ void block_sum(const float* x, float* partial, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;

    s[t] = i < n ? x[i] : 0.0f;

    __syncthreads();
    if (t == 0) {
        float sum = 0.0f;
        for (int j = 0; j < BLOCK; ++j) sum += s[j];
        partial[blockIdx.x] = sum;
    }
}

// Expect over-budget: right, but no thread reuses another's sum.

#define BLOCK 256

extern "C" __global__ void kogge_stone(const float* x, float* y, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;

    float sum = i < n ? x[i] : 0.0f;

    s[t] = sum;
    __syncthreads();
    for (int j = 0; j < t; ++j) sum += s[j];

    if (i < n) {
        y[i] = sum;
    }
}

// Expect wrong-result: nobody adds place 0.

#define BLOCK 256

extern "C" __global__ void kogge_stone(const float* x, float* y, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;

    float sum = i < n ? x[i] : 0.0f;

    for (int stride = 1; stride < BLOCK; stride *= 2) {
        s[t] = sum;
        __syncthreads();
        if (t > stride) {
            sum += s[t - stride];
        }
        __syncthreads();
    }

    if (i < n) {
        y[i] = sum;
    }
}

#define BLOCK 256

extern "C" __global__ void kogge_stone(const float* x, float* y, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;

    // The thread's own sum stays in a register. Shared memory only shows it to the others.
    float sum = i < n ? x[i] : 0.0f;

    for (int stride = 1; stride < BLOCK; stride *= 2) {
        s[t] = sum;
        __syncthreads();  // every sum is there to be read
        if (t >= stride) {
            sum += s[t - stride];
        }
        __syncthreads();  // every sum has been read, and may be overwritten
    }

    if (i < n) {
        y[i] = sum;
    }
}

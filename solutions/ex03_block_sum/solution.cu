#define BLOCK 256

extern "C" __global__ void block_sum(const float* x, float* partial, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;

    // Zero changes no sum, so the tree below needs no special case for the last block.
    s[t] = i < n ? x[i] : 0.0f;

    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        // Outside the `if`: the threads that are done must still arrive.
        __syncthreads();
        if (t < stride) {
            s[t] += s[t + stride];
        }
    }

    // Thread 0 made the last sum itself, so it need not wait for anyone.
    if (t == 0) {
        partial[blockIdx.x] = s[0];
    }
}

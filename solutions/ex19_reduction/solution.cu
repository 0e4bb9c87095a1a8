#define BLOCK 256

extern "C" __global__ void reduce_sum(const float* x, float* total, int n) {
    __shared__ float s[BLOCK];
    int t = threadIdx.x;

    // Nearly all the additions happen here, with every lane busy and no barrier.
    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + t; i < n; i += gridDim.x * BLOCK) {
        sum += x[i];
    }
    s[t] = sum;

    // The working threads are always the first ones, so whole warps drop out together.
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (t < stride) {
            s[t] += s[t + stride];
        }
    }

    // Blocks finish in any order, and may finish together.
    if (t == 0) {
        atomicAdd(total, s[0]);
    }
}

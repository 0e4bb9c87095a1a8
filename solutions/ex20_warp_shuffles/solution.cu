#define BLOCK 256
#define WARPS (BLOCK / 32)
#define ALL_LANES 0xffffffffu

// Every lane of a warp must call this. Lane 0 gets the sum of all 32 values.
__device__ float warp_sum(float value) {
    for (int offset = 16; offset > 0; offset /= 2) {
        // No `if`: the upper lanes make sums that nobody uses, but they must offer their values.
        value += __shfl_down_sync(ALL_LANES, value, offset);
    }
    return value;
}

extern "C" __global__ void dot_product(const float* a, const float* b, float* total, int n) {
    __shared__ float sums[WARPS];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;

    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) {
        sum += a[i] * b[i];
    }

    sum = warp_sum(sum);
    if (lane == 0) {
        sums[warp] = sum;
    }
    __syncthreads();  // a shuffle cannot reach another warp

    // The whole first warp takes this branch, so the full mask is still true.
    if (warp == 0) {
        sum = lane < WARPS ? sums[lane] : 0.0f;
        sum = warp_sum(sum);
        if (lane == 0) {
            atomicAdd(total, sum);
        }
    }
}

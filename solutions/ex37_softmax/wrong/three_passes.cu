// Expect over-budget: right, but the maximum has a pass of its own.

#define BLOCK 128
#define WARPS (BLOCK / 32)
#define MINUS_INFINITY __int_as_float(0xff800000)

__device__ float combine(float a, float b, bool is_max) { return is_max ? fmaxf(a, b) : a + b; }

__device__ float block_reduce(float value, bool is_max) {
    __shared__ float of_warp[WARPS];
    for (int distance = 16; distance > 0; distance /= 2) {
        value = combine(value, __shfl_down_sync(0xffffffff, value, distance), is_max);
    }
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warp[0];
    for (int w = 1; w < WARPS; ++w) value = combine(value, of_warp[w], is_max);
    __syncthreads();
    return value;
}

__device__ float block_max(float value) { return block_reduce(value, true); }
__device__ float block_sum(float value) { return block_reduce(value, false); }

extern "C" __global__ void softmax(const float* x, float* y, int columns) {
    int start = blockIdx.x * columns;
    float top = MINUS_INFINITY, total = 0.0f;
    for (int j = threadIdx.x; j < columns; j += BLOCK) top = fmaxf(top, x[start + j]);
    top = block_max(top);
    for (int j = threadIdx.x; j < columns; j += BLOCK) total += expf(x[start + j] - top);
    total = block_sum(total);
    for (int j = threadIdx.x; j < columns; j += BLOCK) {
        y[start + j] = expf(x[start + j] - top) / total;
    }
}

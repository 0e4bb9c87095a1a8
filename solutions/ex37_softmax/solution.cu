#define BLOCK 128
#define WARPS (BLOCK / 32)
#define MINUS_INFINITY __int_as_float(0xff800000)

__device__ float combine(float a, float b, bool is_max) { return is_max ? fmaxf(a, b) : a + b; }

// Shuffles within each warp, and shared memory between the warps.
__device__ float block_reduce(float value, bool is_max) {
    __shared__ float of_warp[WARPS];
    for (int distance = 16; distance > 0; distance /= 2) {
        value = combine(value, __shfl_down_sync(0xffffffff, value, distance), is_max);
    }
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warp[0];
    for (int w = 1; w < WARPS; ++w) value = combine(value, of_warp[w], is_max);
    __syncthreads();  // the next call may overwrite of_warp
    return value;
}

// Every thread of the block must call these, and every thread gets the result.
__device__ float block_max(float value) { return block_reduce(value, true); }
__device__ float block_sum(float value) { return block_reduce(value, false); }

extern "C" __global__ void softmax(const float* x, float* y, int columns) {
    int start = blockIdx.x * columns;

    // total is always the sum of exp(score - top) over this thread's scores so far.
    float top = MINUS_INFINITY, total = 0.0f;
    for (int j = threadIdx.x; j < columns; j += BLOCK) {
        float score = x[start + j];
        float new_top = fmaxf(top, score);
        total = total * expf(top - new_top) + expf(score - new_top);
        top = new_top;
    }

    // Totals can be added only once they are relative to the same maximum.
    float row_top = block_max(top);
    float scale = 1.0f / block_sum(total * expf(top - row_top));

    for (int j = threadIdx.x; j < columns; j += BLOCK) {
        y[start + j] = expf(x[start + j] - row_top) * scale;
    }
}

// Expect shared-race: the other warps read s[0] too.

#define BLOCK 256
#define EPSILON 1e-5f

__device__ float block_total(float* s, float value) {
    int t = threadIdx.x;
    s[t] = value;
    __syncthreads();
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        if (t < stride) {
            s[t] += s[t + stride];
        }
        __syncthreads();
    }
    float total = s[0];
    __syncwarp();
    return total;
}

extern "C" __global__ void standardize(const float* x, float* out, int columns) {
    __shared__ float s[BLOCK];
    int start = blockIdx.x * columns;

    float sum = 0.0f;
    for (int i = threadIdx.x; i < columns; i += BLOCK) {
        sum += x[start + i];
    }
    float mean = block_total(s, sum) / columns;

    float squares = 0.0f;
    for (int i = threadIdx.x; i < columns; i += BLOCK) {
        float distance = x[start + i] - mean;
        squares += distance * distance;
    }
    float spread = sqrtf(block_total(s, squares) / columns + EPSILON);

    for (int i = threadIdx.x; i < columns; i += BLOCK) {
        out[start + i] = (x[start + i] - mean) / spread;
    }
}

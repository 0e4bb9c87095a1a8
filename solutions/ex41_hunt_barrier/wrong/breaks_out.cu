// Expect barrier-divergence: a break leaves the loop early just as its test did.

#define BLOCK 256

extern "C" __global__ void roughness(const float* heights, float* result, int columns) {
    __shared__ float tile[BLOCK];
    __shared__ float sums[BLOCK];
    int t = threadIdx.x;
    int start = blockIdx.x * columns;

    float sum = 0.0f;
    for (int first = 0; first < columns; first += BLOCK) {
        int i = first + t;
        if (i >= columns) break;
        tile[t] = heights[start + i];
        __syncthreads();
        if (i > 0 && i < columns) {
            float previous = t > 0 ? tile[t - 1] : heights[start + i - 1];
            sum += fabsf(tile[t] - previous);
        }
        __syncthreads();
    }

    sums[t] = sum;
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (t < stride) {
            sums[t] += sums[t + stride];
        }
    }
    if (t == 0) {
        result[blockIdx.x] = sums[0];
    }
}

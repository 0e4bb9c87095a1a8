#define BLOCK 256

extern "C" __global__ void roughness(const float* heights, float* result, int columns) {
    __shared__ float tile[BLOCK];
    __shared__ float sums[BLOCK];
    int t = threadIdx.x;
    int start = blockIdx.x * columns;

    // Walk along the row, a tile at a time.
    // The loop's test does not depend on t, so every thread goes round equally often. A thread
    // past the end of the row skips the work, but not the barriers.
    float sum = 0.0f;
    for (int first = 0; first < columns; first += BLOCK) {
        int i = first + t;
        if (i < columns) {
            tile[t] = heights[start + i];
        }
        __syncthreads();
        if (i > 0 && i < columns) {
            // The height before a tile's first is not in the tile.
            float previous = t > 0 ? tile[t - 1] : heights[start + i - 1];
            sum += fabsf(tile[t] - previous);
        }
        __syncthreads();
    }

    // Add up the threads' sums.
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

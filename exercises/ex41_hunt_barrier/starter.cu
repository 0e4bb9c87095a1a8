// ex41: hunt a barrier bug.
//
// Each block of 256 threads measures how rough one row of heights is: it adds up the sizes of the
// steps, up or down, from each height to the next.
//
// This kernel is complete, and its output looks reasonable, but it has a bug. Grade it as it is,
// read the report, and mend it.
//
// Check your answer with: course grade ex41

#define BLOCK 256

extern "C" __global__ void roughness(const float* heights, float* result, int columns) {
    __shared__ float tile[BLOCK];
    __shared__ float sums[BLOCK];
    int t = threadIdx.x;
    int start = blockIdx.x * columns;

    // Walk along the row, a tile at a time.
    float sum = 0.0f;
    for (int i = t; i < columns; i += BLOCK) {
        tile[t] = heights[start + i];
        __syncthreads();
        if (i > 0) {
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

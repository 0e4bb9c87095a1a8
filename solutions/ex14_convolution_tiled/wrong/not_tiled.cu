// Expect over-budget: right, but 25 threads fetch each pixel.

#define RADIUS 2
#define SIDE (2 * RADIUS + 1)
#define TILE 16
#define IN_TILE (TILE + 2 * RADIUS)

__constant__ float FILTER[SIDE][SIDE] = {
    {-1, -2, -3, -1,  1},
    {-2, -4, -6,  2,  3},
    {-3, -5,  8,  6,  2},
    {-1,  3,  7,  4,  1},
    { 1,  2,  3,  1, -2},
};

extern "C" __global__ void convolve_tiled(const float* image, float* out, int height, int width) {
    int x = threadIdx.x, y = threadIdx.y;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;

    int row = top + y, column = left + x;
    if (row < height && column < width) {
        float sum = 0.0f;
        for (int i = 0; i < SIDE; ++i) {
            for (int j = 0; j < SIDE; ++j) {
                int r = row + i - RADIUS, c = column + j - RADIUS;
                if (r >= 0 && r < height && c >= 0 && c < width) {
                    sum += FILTER[i][j] * image[r * width + c];
                }
            }
        }
        out[row * width + column] = sum;
    }
}

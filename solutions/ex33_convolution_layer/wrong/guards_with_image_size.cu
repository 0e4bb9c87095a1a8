// Expect out-of-bounds: the map is smaller than the image.

#define TILE 16

extern "C" __global__ void conv_layer(const float* x, const float* weights, const float* bias,
                                      float* y, int C, int H, int W, int F, int K) {
    int rows = H - K + 1, columns = W - K + 1;
    int n = blockIdx.z, f = blockIdx.y;

    int across = (columns + TILE - 1) / TILE;
    int row = blockIdx.x / across * TILE + threadIdx.y;
    int column = blockIdx.x % across * TILE + threadIdx.x;
    if (row >= H || column >= W) return;

    float total = bias[f];
    for (int c = 0; c < C; ++c) {
        const float* window = x + ((n * C + c) * H + row) * W + column;
        const float* filter = weights + (f * C + c) * K * K;
        for (int i = 0; i < K; ++i) {
            for (int j = 0; j < K; ++j) {
                total += window[i * W + j] * filter[i * K + j];
            }
        }
    }

    y[((n * F + f) * rows + row) * columns + column] = fmaxf(total, 0.0f);
}

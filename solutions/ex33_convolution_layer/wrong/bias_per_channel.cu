// Expect wrong-result: the bias is added once for every channel.

#define TILE 16

extern "C" __global__ void conv_layer(const float* x, const float* weights, const float* bias,
                                      float* y, int C, int H, int W, int F, int K) {
    int rows = H - K + 1, columns = W - K + 1;
    int n = blockIdx.z, f = blockIdx.y;

    int across = (columns + TILE - 1) / TILE;
    int row = blockIdx.x / across * TILE + threadIdx.y;
    int column = blockIdx.x % across * TILE + threadIdx.x;
    if (row >= rows || column >= columns) return;

    float total = 0.0f;
    for (int c = 0; c < C; ++c) {
        total += bias[f];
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

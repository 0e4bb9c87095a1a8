// Expect over-budget: right, but every thread loads every key and value.

#define D 16
#define TILE 32
#define SCALE 0.25f
#define MINUS_INFINITY __int_as_float(0xff800000)

__device__ void load_tile(float tile[TILE][D], const float* X, int head, int start, int n) {
    for (int done = 0; done < TILE * D; done += TILE) {
        int e = done + threadIdx.x;
        tile[e / D][e % D] = start + e / D < n ? X[(head * n + start) * D + e] : 0.0f;
    }
}

extern "C" __global__ void attention(const float* Q, const float* K, const float* V, float* out,
                                     int n) {
    int i = blockIdx.x * TILE + threadIdx.x, base = blockIdx.y * n;
    if (i >= n) return;

    float top = MINUS_INFINITY, total = 0.0f;
    float sums[D] = {};
    for (int j = 0; j <= i; ++j) {
        float score = 0.0f;
        for (int d = 0; d < D; ++d) score += SCALE * Q[(base + i) * D + d] * K[(base + j) * D + d];

        float new_top = fmaxf(top, score);
        float shrink = expf(top - new_top), weight = expf(score - new_top);
        total = total * shrink + weight;
        for (int d = 0; d < D; ++d) sums[d] = sums[d] * shrink + weight * V[(base + j) * D + d];
        top = new_top;
    }
    for (int d = 0; d < D; ++d) out[(base + i) * D + d] = sums[d] / total;
}

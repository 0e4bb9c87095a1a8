// Expect wrong-result: the exponentials of large scores overflow.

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
    __shared__ float keys[TILE][D];
    __shared__ float values[TILE][D];

    int head = blockIdx.y, first = blockIdx.x * TILE;
    int i = first + threadIdx.x;
    int row = (head * n + i) * D;

    float query[D];
    for (int d = 0; d < D; ++d) query[d] = i < n ? Q[row + d] * SCALE : 0.0f;

    float top = MINUS_INFINITY, total = 0.0f;
    float sums[D] = {};

    for (int start = 0; start <= first; start += TILE) {
        load_tile(keys, K, head, start, n);
        load_tile(values, V, head, start, n);
        __syncthreads();

        int visible = min(TILE, i - start + 1);
        for (int j = 0; j < visible; ++j) {
            float score = 0.0f;
            for (int d = 0; d < D; ++d) score += query[d] * keys[j][d];

            float new_top = 0.0f;
            float shrink = __expf(top - new_top), weight = __expf(score - new_top);
            total = total * shrink + weight;
            for (int d = 0; d < D; ++d) sums[d] = sums[d] * shrink + weight * values[j][d];
            top = new_top;
        }
        __syncthreads();
    }

    if (i < n) {
        for (int d = 0; d < D; ++d) out[row + d] = sums[d] / total;
    }
}

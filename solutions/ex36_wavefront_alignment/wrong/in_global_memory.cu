// Expect over-budget: right, but every cell's store takes a sector of its own.

#define TILE 32
#define MATCH 3
#define MISMATCH (-2)
#define GAP (-2)

__device__ int cell_score(int diagonal, int above, int beside, int letter_a, int letter_b) {
    int paired = diagonal + (letter_a == letter_b ? MATCH : MISMATCH);
    return max(max(paired, 0), max(above, beside) + GAP);
}

__device__ int score_at(const int* H, int m, int i, int j) {
    if (i < 0 || j < 0) return 0;
    return H[i * m + j];
}

extern "C" __global__ void align(const int* a, const int* b, int* H, int n, int m,
                                 int wave, int first) {
    int tile_row = first + blockIdx.x;
    int i = tile_row * TILE + threadIdx.x, left = (wave - tile_row) * TILE;
    for (int step = 0; step < 2 * TILE - 1; ++step) {
        int c = step - threadIdx.x, j = left + c;
        if (i < n && c >= 0 && c < TILE && j < m) {
            H[i * m + j] = cell_score(score_at(H, m, i - 1, j - 1), score_at(H, m, i - 1, j),
                                      score_at(H, m, i, j - 1), a[i], b[j]);
        }
        __syncthreads();
    }
}

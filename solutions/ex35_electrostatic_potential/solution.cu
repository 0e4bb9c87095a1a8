#define BLOCK_X 32
#define POINTS 4

extern "C" __global__ void potential_map(const float* atom_x, const float* atom_y,
                                         const float* atom_z, const float* charge,
                                         float* potential, int atoms, int width, int height,
                                         float spacing, float z) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int first = blockIdx.x * BLOCK_X * POINTS + threadIdx.x;
    if (row >= height) return;

    float y = row * spacing;
    float sums[POINTS] = {};
    for (int a = 0; a < atoms; ++a) {
        // The four points lie in one row, so they share all of this.
        float dy = y - atom_y[a], dz = z - atom_z[a];
        float rest = dy * dy + dz * dz;
        float ax = atom_x[a], q = charge[a];

        for (int p = 0; p < POINTS; ++p) {
            float dx = (first + p * BLOCK_X) * spacing - ax;
            sums[p] += q * rsqrtf(dx * dx + rest);
        }
    }

    // For each p, the lanes of a warp store 32 neighbouring floats.
    for (int p = 0; p < POINTS; ++p) {
        int column = first + p * BLOCK_X;
        if (column < width) potential[row * width + column] = sums[p];
    }
}

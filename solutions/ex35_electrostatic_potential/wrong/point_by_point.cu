// Expect over-budget: right, but every point reads the atoms again.

#define BLOCK_X 32
#define POINTS 4

extern "C" __global__ void potential_map(const float* atom_x, const float* atom_y,
                                         const float* atom_z, const float* charge,
                                         float* potential, int atoms, int width, int height,
                                         float spacing, float z) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    for (int p = 0; p < POINTS; ++p) {
        int column = (blockIdx.x * POINTS + p) * BLOCK_X + threadIdx.x;
        if (row >= height || column >= width) return;

        float sum = 0.0f;
        for (int a = 0; a < atoms; ++a) {
            float dx = column * spacing - atom_x[a], dy = row * spacing - atom_y[a];
            float dz = z - atom_z[a];
            sum += charge[a] / sqrtf(dx * dx + dy * dy + dz * dz);
        }
        potential[row * width + column] = sum;
    }
}

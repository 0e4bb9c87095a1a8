// Expect over-budget: right, but seven threads fetch each point.

#define IN_TILE 8
#define OUT_TILE (IN_TILE - 2)
#define CENTRE 0.4f
#define ALONG_X 0.15f
#define ALONG_Y 0.1f
#define ALONG_Z 0.05f

extern "C" __global__ void stencil_tiled(const float* before, float* after,
                                         int nx, int ny, int nz) {
    int tx = threadIdx.x, ty = threadIdx.y, tz = threadIdx.z;

    int x = blockIdx.x * OUT_TILE + tx - 1;
    int y = blockIdx.y * OUT_TILE + ty - 1;
    int z = blockIdx.z * OUT_TILE + tz - 1;
    int index = (z * ny + y) * nx + x;
    bool exists = x >= 0 && x < nx && y >= 0 && y < ny && z >= 0 && z < nz;

    if (tx < 1 || tx > OUT_TILE || ty < 1 || ty > OUT_TILE || tz < 1 || tz > OUT_TILE) return;
    if (exists) {
        float sum = CENTRE * before[index];
        if (x > 0) sum += ALONG_X * before[index - 1];
        if (x < nx - 1) sum += ALONG_X * before[index + 1];
        if (y > 0) sum += ALONG_Y * before[index - nx];
        if (y < ny - 1) sum += ALONG_Y * before[index + nx];
        if (z > 0) sum += ALONG_Z * before[index - nx * ny];
        if (z < nz - 1) sum += ALONG_Z * before[index + nx * ny];
        after[index] = sum;
    }
}

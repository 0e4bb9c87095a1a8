// Expect over-budget: right, but points that nobody shares are in shared memory.

#define IN_TILE 16
#define OUT_TILE (IN_TILE - 2)
#define DEPTH 16
#define CENTRE 0.4f
#define ALONG_X 0.15f
#define ALONG_Y 0.1f
#define ALONG_Z 0.05f

__device__ float point(const float* volume, int x, int y, int z, int nx, int ny, int nz) {
    if (x < 0 || x >= nx || y < 0 || y >= ny || z < 0 || z >= nz) return 0.0f;
    return volume[(z * ny + y) * nx + x];
}

extern "C" __global__ void stencil_coarsened(const float* before, float* after,
                                             int nx, int ny, int nz) {
    __shared__ float planes[3][IN_TILE][IN_TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int x = blockIdx.x * OUT_TILE + tx - 1;
    int y = blockIdx.y * OUT_TILE + ty - 1;
    int first = blockIdx.z * DEPTH;
    int end = min(first + DEPTH, nz);
    bool is_inner = tx >= 1 && tx <= OUT_TILE && ty >= 1 && ty <= OUT_TILE;

    planes[(first + 2) % 3][ty][tx] = point(before, x, y, first - 1, nx, ny, nz);
    planes[first % 3][ty][tx] = point(before, x, y, first, nx, ny, nz);
    for (int z = first; z < end; ++z) {
        int below = (z + 2) % 3, current = z % 3, above = (z + 1) % 3;
        planes[above][ty][tx] = point(before, x, y, z + 1, nx, ny, nz);
        __syncthreads();

        if (is_inner && x < nx && y < ny) {
            after[(z * ny + y) * nx + x] = CENTRE * planes[current][ty][tx]
                + ALONG_X * (planes[current][ty][tx - 1] + planes[current][ty][tx + 1])
                + ALONG_Y * (planes[current][ty - 1][tx] + planes[current][ty + 1][tx])
                + ALONG_Z * (planes[below][ty][tx] + planes[above][ty][tx]);
        }
        __syncthreads();
    }
}

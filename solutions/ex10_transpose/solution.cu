#define TILE 16

extern "C" __global__ void transpose(const float* A, float* T, int rows, int columns) {
    __shared__ float tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;  // the tile's corner in A

    if (top + y < rows && left + x < columns) {
        tile[y][x] = A[(top + y) * columns + left + x];
    }
    __syncthreads();  // each thread stores an element that another loaded

    // In T the corner is at row `left`, column `top`, and x runs along a row again. This is another
    // element than the one above, so it needs its own guard.
    if (left + y < columns && top + x < rows) {
        T[(left + y) * rows + top + x] = tile[x][y];
    }
}

extern "C" __global__ void blur(const unsigned char* image, unsigned char* blurred,
                                int width, int height, int radius) {
    // These are ints so that `row - radius` can go below zero. threadIdx and its kin are unsigned.
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= width || row >= height) return;

    int sum = 0;  // a byte would overflow
    int count = 0;
    for (int r = row - radius; r <= row + radius; ++r) {
        for (int c = column - radius; c <= column + radius; ++c) {
            // The window can stick out on any of the four sides.
            if (r >= 0 && r < height && c >= 0 && c < width) {
                sum += image[r * width + c];
                ++count;
            }
        }
    }
    blurred[row * width + column] = sum / count;
}

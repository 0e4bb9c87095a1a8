// Expect wrong-result: a pixel of rgb starts at three times its index.

extern "C" __global__ void to_grey(const unsigned char* rgb, unsigned char* grey,
                                   int width, int height) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;

    if (column < width && row < height) {
        int pixel = row * width + column;
        int red = rgb[pixel];
        int green = rgb[pixel + 1];
        int blue = rgb[pixel + 2];
        grey[pixel] = (299 * red + 587 * green + 114 * blue) / 1000;
    }
}

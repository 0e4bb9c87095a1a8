// Expect out-of-bounds: the last index is one less than the size.

#define ZOOM 4

__device__ float blend(float a, float b, float share) {
    return a + share * (b - a);
}

extern "C" __global__ void enlarge(const float* image, float* out, int height, int width) {
    int out_height = ZOOM * (height - 1) + 1;
    int out_width = ZOOM * (width - 1) + 1;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= out_height || column >= out_width) return;

    int top = row / ZOOM, left = column / ZOOM;
    int bottom = min(top + 1, height), right = min(left + 1, width);
    float down = (float)(row % ZOOM) / ZOOM;
    float across = (float)(column % ZOOM) / ZOOM;

    float upper = blend(image[top * width + left], image[top * width + right], across);
    float lower = blend(image[bottom * width + left], image[bottom * width + right], across);
    out[row * out_width + column] = blend(upper, lower, down);
}

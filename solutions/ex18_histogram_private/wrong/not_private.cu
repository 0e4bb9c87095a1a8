// Expect over-budget: right, but every pixel costs a global atomic.

#define BINS 256

extern "C" __global__ void histogram_private(const unsigned char* pixels, int* counts, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&counts[pixels[i]], 1);
    }
}

// Expect over-budget: right, but a warp's loads lie far apart.

#define BINS 256

extern "C" __global__ void histogram_private(const unsigned char* pixels, int* counts, int n) {
    __shared__ int bins[BINS];

    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
        bins[bin] = 0;
    }
    __syncthreads();

    int threads = gridDim.x * blockDim.x, each = (n + threads - 1) / threads;
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * each;
    for (int i = first; i < min(first + each, n); ++i) {
        atomicAdd(&bins[pixels[i]], 1);
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
        if (bins[bin] != 0) {
            atomicAdd(&counts[bin], bins[bin]);
        }
    }
}

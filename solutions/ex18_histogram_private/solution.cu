#define BINS 256

extern "C" __global__ void histogram_private(const unsigned char* pixels, int* counts, int n) {
    __shared__ int bins[BINS];

    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
        bins[bin] = 0;
    }
    __syncthreads();  // nobody counts into a bin that is yet to be cleared

    // The block's threads share these bins, so the additions must still be atomic.
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&bins[pixels[i]], 1);
    }
    __syncthreads();  // the block's counts are final

    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
        if (bins[bin] != 0) {
            atomicAdd(&counts[bin], bins[bin]);
        }
    }
}

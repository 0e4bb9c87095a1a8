// Expect shared-race: the bins are private to a block, not to a thread.

#define BINS 256

extern "C" __global__ void histogram_private(const unsigned char* pixels, int* counts, int n) {
    __shared__ int bins[BINS];

    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
        bins[bin] = 0;
    }
    __syncthreads();

    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        bins[pixels[i]]++;
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) {
        if (bins[bin] != 0) {
            atomicAdd(&counts[bin], bins[bin]);
        }
    }
}

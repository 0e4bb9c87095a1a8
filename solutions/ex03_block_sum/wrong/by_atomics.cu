// Expect over-budget: right, but the additions take turns.

#define BLOCK 256

extern "C" __global__ void block_sum(const float* x, float* partial, int n) {
    __shared__ float sum;
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (threadIdx.x == 0) sum = 0.0f;
    __syncthreads();
    if (i < n) atomicAdd(&sum, x[i]);
    __syncthreads();
    if (threadIdx.x == 0) partial[blockIdx.x] = sum;
}

// Expect hang: tile 1 waits for a flag that nobody sets.

#define BLOCK 256

__device__ int block_scan(int value) {
    __shared__ int s[BLOCK];
    int t = threadIdx.x;
    for (int stride = 1; stride < blockDim.x; stride *= 2) {
        s[t] = value;
        __syncthreads();
        if (t >= stride) {
            value += s[t - stride];
        }
        __syncthreads();
    }
    return value;
}

extern "C" __global__ void chained_scan(const int* x, int* y, int* ticket, int* sums, int* ready,
                                        int n) {
    __shared__ int tile; 
    __shared__ int carry;
    int t = threadIdx.x;

    if (t == 0) {
        tile = atomicAdd(ticket, 1);
    }
    __syncthreads();

    int i = tile * BLOCK + t;
    int value = i < n ? x[i] : 0;
    int sum = block_scan(value);

    if (t == BLOCK - 1) {
        int before = 0;
        if (tile > 0) {
            while (atomicAdd(&ready[tile - 1], 0) == 0) {
            }
            __threadfence();
            before = ((volatile int*)sums)[tile - 1];
        }
        sums[tile] = before + sum;
        __threadfence();
        if (tile > 0) atomicExch(&ready[tile], 1);
        carry = before;
    }
    __syncthreads();

    if (i < n) {
        y[i] = carry + sum;
    }
}

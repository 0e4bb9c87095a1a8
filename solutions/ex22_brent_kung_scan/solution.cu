#define BLOCK 256
#define TILE (2 * BLOCK)

extern "C" __global__ void brent_kung(const float* x, float* y, int n) {
    __shared__ float s[TILE];
    int t = threadIdx.x;
    int start = blockIdx.x * TILE;

    // Places t and t + BLOCK, not 2t and 2t + 1: a warp then loads 32 neighbours at a time.
    for (int p = t; p < TILE; p += BLOCK) {
        s[p] = start + p < n ? x[start + p] : 0.0f;
    }

    // Up. Thread t takes the step's t-th place, so the busy threads fill the first warps.
    for (int stride = 1; stride < TILE; stride *= 2) {
        __syncthreads();
        int place = 2 * stride * t + 2 * stride - 1;
        if (place < TILE) {
            s[place] += s[place - stride];
        }
    }

    // Down. Each place adds the finished one just before the stretch that it has summed.
    for (int stride = TILE / 4; stride > 0; stride /= 2) {
        __syncthreads();
        int place = 2 * stride * t + 3 * stride - 1;
        if (place < TILE) {
            s[place] += s[place - stride];
        }
    }

    __syncthreads();  // other threads finished the places that this one stores
    for (int p = t; p < TILE; p += BLOCK) {
        if (start + p < n) {
            y[start + p] = s[p];
        }
    }
}

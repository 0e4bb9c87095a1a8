#define ALL_LANES 0xffffffff

extern "C" __global__ void keep_positive(const int* x, int* kept, int* count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x % 32;

    // A lane with no element stays, and votes no.
    int value = i < n ? x[i] : 0;
    bool keep = value > 0;
    unsigned votes = __ballot_sync(ALL_LANES, keep);

    // Lane 0 reserves places for the whole warp, if it needs any.
    int start = 0;
    if (lane == 0 && votes != 0) {
        start = atomicAdd(count, __popc(votes));
    }
    start = __shfl_sync(ALL_LANES, start, 0);

    if (keep) {
        unsigned below = (1u << lane) - 1;  // a 1 for each lane before this one
        kept[start + __popc(votes & below)] = value;
    }
}

// Expect global-race: only lane 0 knows where the warp's places start.

#define ALL_LANES 0xffffffff

extern "C" __global__ void keep_positive(const int* x, int* kept, int* count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x % 32;

    int value = i < n ? x[i] : 0;
    bool keep = value > 0;
    unsigned votes = __ballot_sync(ALL_LANES, keep);

    int start = 0;
    if (lane == 0 && votes != 0) {
        start = atomicAdd(count, __popc(votes));
    }

    if (keep) {
        unsigned below = (1u << lane) - 1;
        kept[start + __popc(votes & below)] = value;
    }
}

// Expect over-budget: right, but every thread works in global memory.

#define BLOCK 128
#define ITEMS 7
#define TILE (BLOCK * ITEMS)

__device__ int co_rank(int k, const int* a, int m, const int* b, int n) {
    int low = max(0, k - n), high = min(k, m);
    while (low < high) {
        int i = (low + high) / 2;
        if (a[i] <= b[k - i - 1]) {
            low = i + 1;
        } else {
            high = i;
        }
    }
    return low;
}

__device__ void merge_stretch(int first, const int* a, int m, const int* b, int n, int* out) {
    first = min(first, m + n);
    int i = co_rank(first, a, m, b, n);
    int j = first - i;
    for (int k = first; k < min(first + ITEMS, m + n); ++k) {
        if (j == n || (i < m && a[i] <= b[j])) {
            out[k] = a[i++];
        } else {
            out[k] = b[j++];
        }
    }
}

extern "C" __global__ void merge_tiled(const int* a, const int* b, int* c, int m, int n) {
    merge_stretch((blockIdx.x * BLOCK + threadIdx.x) * ITEMS, a, m, b, n, c);
}

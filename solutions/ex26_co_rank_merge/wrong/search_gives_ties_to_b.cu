// Expect wrong-result: the search and the merge disagree about equal keys.

#define ITEMS 8

__device__ int co_rank(int k, const int* a, int m, const int* b, int n) {
    int low = max(0, k - n), high = min(k, m);
    while (low < high) {
        int i = (low + high) / 2;
        if (a[i] < b[k - i - 1]) {
            low = i + 1;
        } else {
            high = i;
        }
    }
    return low;
}

extern "C" __global__ void merge(const int* a, const int* b, int* c, int* origin, int m, int n) {
    int first = min((int)(blockIdx.x * blockDim.x + threadIdx.x) * ITEMS, m + n);
    int last = min(first + ITEMS, m + n);

    int i = co_rank(first, a, m, b, n);
    int j = first - i;

    for (int k = first; k < last; ++k) {
        if (j == n || (i < m && a[i] <= b[j])) {
            c[k] = a[i];
            origin[k] = i;
            ++i;
        } else {
            c[k] = b[j];
            origin[k] = m + j;
            ++j;
        }
    }
}

// Expect out-of-bounds: the bytes after z have no bin.

extern "C" __global__ void count_letters(const unsigned char* text, int* counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;

    int letter = text[i];
    if (letter >= 'A' && letter <= 'Z') {
        letter += 'a' - 'A';
    }
    if (letter >= 'a') {
        atomicAdd(&counts[letter - 'a'], 1);
    }
}

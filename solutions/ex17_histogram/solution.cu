extern "C" __global__ void count_letters(const unsigned char* text, int* counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;

    int letter = text[i];
    // Fold the capitals onto the small letters, so that one atomic serves the whole warp.
    if (letter >= 'A' && letter <= 'Z') {
        letter += 'a' - 'A';
    }
    if (letter >= 'a' && letter <= 'z') {
        // Any thread of any block may want this bin at the same moment.
        atomicAdd(&counts[letter - 'a'], 1);
    }
}

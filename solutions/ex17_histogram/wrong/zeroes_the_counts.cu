// Expect global-race: other blocks may be counting already, whatever barrier follows.

extern "C" __global__ void count_letters(const unsigned char* text, int* counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 26) counts[i] = 0;
    __syncthreads();
    if (i >= n) return;

    int letter = text[i];
    if (letter >= 'A' && letter <= 'Z') {
        letter += 'a' - 'A';
    }
    if (letter >= 'a' && letter <= 'z') {
        atomicAdd(&counts[letter - 'a'], 1);
    }
}

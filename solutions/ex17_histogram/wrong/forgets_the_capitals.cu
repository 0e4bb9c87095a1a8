// Expect wrong-result: capitals count too.

extern "C" __global__ void count_letters(const unsigned char* text, int* counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;

    int letter = text[i];
    if (letter >= 'a' && letter <= 'z') {
        atomicAdd(&counts[letter - 'a'], 1);
    }
}

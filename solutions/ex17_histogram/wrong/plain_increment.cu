// Expect global-race: ++ is a read and then a write, and updates get lost between them.

extern "C" __global__ void count_letters(const unsigned char* text, int* counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;

    int letter = text[i];
    if (letter >= 'A' && letter <= 'Z') {
        letter += 'a' - 'A';
    }
    if (letter >= 'a' && letter <= 'z') {
        counts[letter - 'a']++;
    }
}

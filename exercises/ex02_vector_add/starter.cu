// ex02: add two vectors.
//
// Set c[i] = a[i] + b[i] for every i below n, with one thread for each element.
//
// The launch has 256 threads in a block, and enough blocks to cover n. A thread finds its element
// from blockIdx.x, blockDim.x and threadIdx.x. When n is no multiple of 256, the last block has
// threads to spare, and those must touch nothing.
//
// Check your answer with: course grade ex02

extern "C" __global__ void vector_add(const float* a, const float* b, float* c, int n) {
    // TODO: work out this thread's index, and add that one pair of elements.
}

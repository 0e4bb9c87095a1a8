// Expect wrong-result: a thread with no element stores no count.

extern "C" __global__ void saxpy(float a, const float* x, float* y, int* handled, int n) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    int stride = gridDim.x * blockDim.x;

    if (thread >= n) return;
    int count = 0;
    for (int i = thread; i < n; i += stride) {
        y[i] = a * x[i] + y[i];
        ++count;
    }
    handled[thread] = count;
}

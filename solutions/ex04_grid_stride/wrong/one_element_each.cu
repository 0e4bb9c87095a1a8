// Expect wrong-result: the elements beyond the grid's size are left as they were.

extern "C" __global__ void saxpy(float a, const float* x, float* y, int* handled, int n) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;

    int count = 0;
    int i = thread;
    if (i < n) {
        y[i] = a * x[i] + y[i];
        ++count;
    }
    handled[thread] = count;
}

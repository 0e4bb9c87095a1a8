extern "C" __global__ void saxpy(float a, const float* x, float* y, int* handled, int n) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    int stride = gridDim.x * blockDim.x;  // every thread of every block

    // The loop's test is also the guard: a thread that starts past the end goes round no times.
    int count = 0;
    for (int i = thread; i < n; i += stride) {
        y[i] = a * x[i] + y[i];
        ++count;
    }
    handled[thread] = count;
}

// Expect over-budget: right, but a warp's threads work far apart.

extern "C" __global__ void saxpy(float a, const float* x, float* y, int* handled, int n) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x;
    int threads = gridDim.x * blockDim.x;
    int share = (n + threads - 1) / threads;

    int count = 0;
    for (int i = thread * share; i < min(n, (thread + 1) * share); ++i) {
        y[i] = a * x[i] + y[i];
        ++count;
    }
    handled[thread] = count;
}

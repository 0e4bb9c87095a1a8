// Expect wrong-result: the jobs go by warp, but the elements stay where they were.

#define BLOCK 256

__device__ float polynomial(float x, const float* coefficients, int terms) {
    float value = 0.0f;
    for (int k = 0; k < terms; ++k) {
        value = value * x + coefficients[k];
    }
    return value;
}

__device__ float nearest(float x, const float* marks, int terms) {
    float distance = fabsf(x - marks[0]);
    for (int k = 1; k < terms; ++k) {
        distance = fminf(distance, fabsf(x - marks[k]));
    }
    return distance;
}

extern "C" __global__ void two_jobs(const float* x, const float* coefficients, const float* marks,
                                    float* y, int n, int terms) {
    int i = blockIdx.x * BLOCK + threadIdx.x;

    if (i < n) {
        if (threadIdx.x < BLOCK / 2) {
            y[i] = polynomial(x[i], coefficients, terms);
        } else {
            y[i] = nearest(x[i], marks, terms);
        }
    }
}

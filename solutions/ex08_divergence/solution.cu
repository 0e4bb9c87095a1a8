#define BLOCK 256

// The job for even elements: a polynomial's value at x, with the highest power's coefficient first.
__device__ float polynomial(float x, const float* coefficients, int terms) {
    float value = 0.0f;
    for (int k = 0; k < terms; ++k) {
        value = value * x + coefficients[k];
    }
    return value;
}

// The job for odd elements: how far x is from the nearest mark.
__device__ float nearest(float x, const float* marks, int terms) {
    float distance = fabsf(x - marks[0]);
    for (int k = 1; k < terms; ++k) {
        distance = fminf(distance, fabsf(x - marks[k]));
    }
    return distance;
}

extern "C" __global__ void two_jobs(const float* x, const float* coefficients, const float* marks,
                                    float* y, int n, int terms) {
    // The block's first four warps take its even elements, and the other four its odd ones.
    int half = threadIdx.x / (BLOCK / 2);
    int place = threadIdx.x % (BLOCK / 2);
    int i = blockIdx.x * BLOCK + 2 * place + half;

    if (i < n) {
        // The branch is still here, but a warp's threads all go the same way.
        if (i % 2 == 0) {
            y[i] = polynomial(x[i], coefficients, terms);
        } else {
            y[i] = nearest(x[i], marks, terms);
        }
    }
}

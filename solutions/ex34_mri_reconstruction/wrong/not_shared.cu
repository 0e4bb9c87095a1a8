// Expect over-budget: right, but every thread loads every sample.

#define BLOCK 128
#define TWO_PI 6.2831853f

extern "C" __global__ void fhd(const float* kx, const float* ky, const float* d_re,
                               const float* d_im, const float* x, const float* y,
                               float* image_re, float* image_im, int M, int N) {
    int n = blockIdx.x * BLOCK + threadIdx.x;
    if (n >= N) return;

    float re = 0.0f, im = 0.0f;
    for (int m = 0; m < M; ++m) {
        float angle = TWO_PI * (kx[m] * x[n] + ky[m] * y[n]);
        re += d_re[m] * cosf(angle) - d_im[m] * sinf(angle);
        im += d_re[m] * sinf(angle) + d_im[m] * cosf(angle);
    }
    image_re[n] = re;
    image_im[n] = im;
}

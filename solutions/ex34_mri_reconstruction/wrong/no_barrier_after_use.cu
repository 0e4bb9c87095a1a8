// Expect shared-race: a chunk is overwritten while others read it.

#define BLOCK 128
#define TWO_PI 6.2831853f

extern "C" __global__ void fhd(const float* kx, const float* ky, const float* d_re,
                               const float* d_im, const float* x, const float* y,
                               float* image_re, float* image_im, int M, int N) {
    __shared__ float chunk_kx[BLOCK];
    __shared__ float chunk_ky[BLOCK];
    __shared__ float chunk_re[BLOCK];
    __shared__ float chunk_im[BLOCK];

    int t = threadIdx.x;
    int n = blockIdx.x * BLOCK + t;

    float px = 0.0f, py = 0.0f;
    if (n < N) {
        px = TWO_PI * x[n];
        py = TWO_PI * y[n];
    }

    float re = 0.0f, im = 0.0f;
    for (int start = 0; start < M; start += BLOCK) {
        int count = min(BLOCK, M - start);
        if (t < count) {
            chunk_kx[t] = kx[start + t];
            chunk_ky[t] = ky[start + t];
            chunk_re[t] = d_re[start + t];
            chunk_im[t] = d_im[start + t];
        }
        __syncthreads();

        for (int m = 0; m < count; ++m) {
            float angle = chunk_kx[m] * px + chunk_ky[m] * py;
            float c = __cosf(angle), s = __sinf(angle);
            re += chunk_re[m] * c - chunk_im[m] * s;
            im += chunk_re[m] * s + chunk_im[m] * c;
        }
    }

    if (n < N) {
        image_re[n] = re;
        image_im[n] = im;
    }
}

import math

from numba import cuda, float32

BLOCK = 128
TWO_PI = 6.2831853


@cuda.jit
def fhd(kx, ky, d_re, d_im, x, y, image_re, image_im, M, N):
    chunk_kx = cuda.shared.array(BLOCK, float32)
    chunk_ky = cuda.shared.array(BLOCK, float32)
    chunk_re = cuda.shared.array(BLOCK, float32)
    chunk_im = cuda.shared.array(BLOCK, float32)

    t, n = cuda.threadIdx.x, cuda.grid(1)

    # Multiplying by 2 pi here saves doing it for every sample.
    px = py = float32(0)
    if n < N:
        px = float32(TWO_PI) * x[n]
        py = float32(TWO_PI) * y[n]

    re = im = float32(0)
    for start in range(0, M, BLOCK):
        # A thread with no pixel still fetches a sample for the others.
        count = min(BLOCK, M - start)
        if t < count:
            chunk_kx[t] = kx[start + t]
            chunk_ky[t] = ky[start + t]
            chunk_re[t] = d_re[start + t]
            chunk_im[t] = d_im[start + t]
        cuda.syncthreads()  # the chunk is whole

        if n < N:
            for m in range(count):
                angle = chunk_kx[m] * px + chunk_ky[m] * py
                c, s = math.cos(angle), math.sin(angle)
                a, b = chunk_re[m], chunk_im[m]
                re += a * c - b * s
                im += a * s + b * c
        cuda.syncthreads()  # nobody needs this chunk any more

    if n < N:
        image_re[n] = re
        image_im[n] = im

# Expect over-budget: right, but every thread loads every sample.

import math

from numba import cuda, float32

BLOCK = 128
TWO_PI = 6.2831853


@cuda.jit
def fhd(kx, ky, d_re, d_im, x, y, image_re, image_im, M, N):
    n = cuda.grid(1)
    if n >= N:
        return

    px, py = float32(TWO_PI) * x[n], float32(TWO_PI) * y[n]
    re = im = float32(0)
    for m in range(M):
        angle = kx[m] * px + ky[m] * py
        c, s = math.cos(angle), math.sin(angle)
        a, b = d_re[m], d_im[m]
        re += a * c - b * s
        im += a * s + b * c
    image_re[n] = re
    image_im[n] = im

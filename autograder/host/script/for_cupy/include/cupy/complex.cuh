// What kernels use of CuPy's header of this name.
#pragma once

template <class T> struct alignas(2 * sizeof(T)) complex {
    typedef T value_type;
    T re, im;

    complex() = default;
    __device__ complex(T re, T im = T()) : re(re), im(im) {}
    template <class U> __device__ complex(const complex<U>& z) : re(z.re), im(z.im) {}

    __device__ T real() const { return re; }
    __device__ T imag() const { return im; }
    __device__ void real(T x) { re = x; }
    __device__ void imag(T x) { im = x; }

    __device__ complex& operator+=(const complex& z) { return *this = *this + z; }
    __device__ complex& operator-=(const complex& z) { return *this = *this - z; }
    __device__ complex& operator*=(const complex& z) { return *this = *this * z; }
    __device__ complex& operator/=(const complex& z) { return *this = *this / z; }

    // As friends, these take a plain number on either side.
    friend __device__ complex operator+(const complex& a) { return a; }
    friend __device__ complex operator-(const complex& a) { return complex(-a.re, -a.im); }
    friend __device__ complex operator+(const complex& a, const complex& b) {
        return complex(a.re + b.re, a.im + b.im);
    }
    friend __device__ complex operator-(const complex& a, const complex& b) {
        return complex(a.re - b.re, a.im - b.im);
    }
    friend __device__ complex operator*(const complex& a, const complex& b) {
        return complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    }
    friend __device__ complex operator/(const complex& a, const complex& b) {
        T length = hypot(b.re, b.im);
        return complex(a.re / length, a.im / length) * complex(b.re / length, -b.im / length);
    }
    friend __device__ bool operator==(const complex& a, const complex& b) {
        return a.re == b.re && a.im == b.im;
    }
    friend __device__ bool operator!=(const complex& a, const complex& b) { return !(a == b); }
};

#define COURSE_OF_COMPLEX(Result, name) \
    template <class T> __device__ Result name(const complex<T>& z)

template <class T> __device__ complex<T> polar(const T& length, const T& angle = T()) {
    return complex<T>(length * cos(angle), length * sin(angle));
}
COURSE_OF_COMPLEX(T, real) { return z.re; }
COURSE_OF_COMPLEX(T, imag) { return z.im; }
COURSE_OF_COMPLEX(T, abs) { return hypot(z.re, z.im); }
COURSE_OF_COMPLEX(T, arg) { return atan2(z.im, z.re); }
COURSE_OF_COMPLEX(T, norm) { return z.re * z.re + z.im * z.im; }
COURSE_OF_COMPLEX(complex<T>, conj) { return complex<T>(z.re, -z.im); }
COURSE_OF_COMPLEX(complex<T>, exp) { return polar<T>(exp(z.re), z.im); }
COURSE_OF_COMPLEX(complex<T>, log) { return complex<T>(log(abs(z)), arg(z)); }
COURSE_OF_COMPLEX(complex<T>, sqrt) { return polar<T>(sqrt(abs(z)), arg(z) / 2); }
COURSE_OF_COMPLEX(complex<T>, sinh) { return (exp(z) - exp(-z)) / T(2); }
COURSE_OF_COMPLEX(complex<T>, cosh) { return (exp(z) + exp(-z)) / T(2); }
COURSE_OF_COMPLEX(complex<T>, tanh) { return sinh(z) / cosh(z); }
COURSE_OF_COMPLEX(complex<T>, sin) { return sinh(z * complex<T>(0, 1)) * complex<T>(0, -1); }
COURSE_OF_COMPLEX(complex<T>, cos) { return cosh(z * complex<T>(0, 1)); }
COURSE_OF_COMPLEX(complex<T>, tan) { return sin(z) / cos(z); }
template <class T, class Power> __device__ complex<T> pow(const complex<T>& z, const Power& power) {
    return z == T() ? complex<T>(complex<T>(power) == T()) : exp(log(z) * complex<T>(power));
}

#undef COURSE_OF_COMPLEX

namespace thrust {
using ::complex;
}

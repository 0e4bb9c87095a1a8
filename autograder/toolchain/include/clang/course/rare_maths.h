// The seldom used part of the maths library. As templates, these cost nothing until they are called.
#pragma once

namespace __course {
// The x >= 0 at which erfc is `__tail`, and so erf is `__body`. Whichever is smaller is the exact one.
template <class = void> __COURSE_BRANCHING double inverse_error(double __body, double __tail) {
    if (!(__tail > 0)) return __tail == 0 ? __builtin_inf() : __builtin_nan("");
    double __x = __tail < 0.5 ? sqrt(-log(__tail)) : __body;
    for (int __step = 0; __step < 6; ++__step) {  // Newton's method, in the tail on the logarithm
        double __slope = 1.1283791670955126 * exp(-__x * __x), __left = erfc(__x);
        if (__left > 0) __x += (__tail < 0.5 ? log(__left / __tail) * __left : __body - erf(__x)) / __slope;
    }
    return __x;
}
template <class = void> __COURSE_BRANCHING double erfcinv(double __a) {
    return __a > 1 ? -inverse_error(__a - 1, 2 - __a) : inverse_error(1 - __a, __a);
}
template <class = void> __COURSE_BRANCHING double erfcx(double __a) {
    if (!(__a > 6)) return exp(__a * __a) * erfc(__a);
    double __fraction = __a;  // a continued one
    for (int __term = 20; __term; --__term) __fraction = __a + __term / (2 * __fraction);
    return 0.5641895835477563 / __fraction;
}
template <class __T, class Bits> __COURSE_BRANCHING __T next_after(__T __a, __T __b) {
    if (__a != __a || __b != __b) return __a + __b;
    if (__a == __b) return __b;
    if (__a == 0) return copysign(__builtin_bit_cast(__T, (Bits)1), __b);
    return __builtin_bit_cast(__T, __builtin_bit_cast(Bits, __a) + ((__a < __b) == (__a > 0) ? 1 : -1));
}
template <class __T> __COURSE_BRANCHING double length(int __count, const __T* __parts) {
    double __r = 0;
    while (__count-- > 0) __r = __course_hypot(__r, *__parts++);
    return __r;
}
}  // namespace __course

#define __COURSE_RARE template <class = void> __COURSE_DEVICE
#define __COURSE_RARE_MATHS(T, F, BITS)                                                                      \
    __COURSE_RARE T erfinv##F(T __a) { return copysign(__course::inverse_error(fabs(__a), 1.0 - fabs(__a)), (double)__a); } \
    __COURSE_RARE T erfcinv##F(T __a) { return __course::erfcinv(__a); }                                     \
    __COURSE_RARE T normcdfinv##F(T __a) { return -1.4142135623730951 * __course::erfcinv(2.0 * __a); }      \
    __COURSE_RARE T erfcx##F(T __a) { return __course::erfcx(__a); }                                         \
    __COURSE_RARE T nextafter##F(T __a, T __b) { return __course::next_after<T, BITS>(__a, __b); }           \
    __COURSE_RARE T scalbln##F(T __a, long __power) { return ldexp(__a, (int)max(min(__power, 9999L), -9999L)); } \
    __COURSE_RARE T norm##F(int __count, const T* __parts) { return __course::length(__count, __parts); }    \
    __COURSE_RARE T rnorm##F(int __count, const T* __parts) { return 1 / __course::length(__count, __parts); } \
    __COURSE_RARE T norm4d##F(T __a, T __b, T __c, T __d) { return __course_hypot(norm3d(__a, __b, __c), __d); } \
    __COURSE_RARE T rnorm4d##F(T __a, T __b, T __c, T __d) { return 1 / norm4d##F(__a, __b, __c, __d); }
__COURSE_RARE_MATHS(double, , long long) __COURSE_RARE_MATHS(float, f, int)
__COURSE_RARE float nextafter(float __a, float __b) { return nextafterf(__a, __b); }
#undef __COURSE_RARE_MATHS
#undef __COURSE_RARE

// A float of 16 bits, and a pair of them. cuda_fp16.h and cuda_bf16.h each include this once.
//
// Arithmetic is done in single precision and then rounded, which gives the same bits: a float has
// more than twice the digits.

#ifndef __COURSE_NARROW_FLOATS
#define __COURSE_NARROW_FLOATS
namespace __course {
// For the host, which may have no instruction for it. `Fraction` is the number of such bits.
template <int Fraction> __host__ unsigned short narrowed(double __a) {
    constexpr int __bias = (1 << (14 - Fraction)) - 1, __infinity = (2 * __bias + 1) << Fraction;
    if (__a != __a) return 0x7fff;
    int __sign = __builtin_signbit(__a) ? 0x8000 : 0, __power;
    if (__builtin_isinf(__a) || __a == 0) return __sign | (__a == 0 ? 0 : __infinity);
    __builtin_frexp(__a, &__power);
    __power = __power - 1 < 1 - __bias ? 1 - __bias : __power - 1;
    long long __bits = __builtin_rint(__builtin_ldexp(__builtin_fabs(__a), Fraction - __power));
    __bits += (long long)(__power + __bias - 1) << Fraction;
    return __sign | (__bits < __infinity ? __bits : __infinity);
}
template <int Fraction> __host__ float widened(unsigned short __bits) {
    constexpr int __bias = (1 << (14 - Fraction)) - 1;
    int __power = (__bits & 0x7fff) >> Fraction, __digits = __bits & ((1 << Fraction) - 1);
    float __size = __power == 2 * __bias + 1 ? (__digits ? __builtin_nanf("") : __builtin_inff())
                   : __power ? __builtin_ldexp(__digits + (1 << Fraction), __power - __bias - Fraction)
                             : __builtin_ldexp(__digits, 1 - __bias - Fraction);
    return __bits & 0x8000 ? -__size : __size;
}
}  // namespace __course
#endif

#define __H __COURSE_H
#define __H2 __COURSE_H2

struct __align__(2) __H {
    unsigned short __x;

    __H() = default;
#ifdef __CUDA_ARCH__
    __COURSE_BOTH __H(float __a) { asm("cvt.rn." __COURSE_PTX ".f32 %0, %1;" : "=h"(__x) : "f"(__a)); }
    __COURSE_BOTH __H(double __a) { asm("cvt.rn." __COURSE_PTX ".f64 %0, %1;" : "=h"(__x) : "d"(__a)); }
    __COURSE_BOTH operator float() const {
        float __r;
        asm("cvt.f32." __COURSE_PTX " %0, %1;" : "=f"(__r) : "h"(__x));
        return __r;
    }
#else
    __COURSE_BOTH __H(float __a) : __H((double)__a) {}
    __COURSE_BOTH __H(double __a) : __x(__course::narrowed<__COURSE_FRACTION_BITS>(__a)) {}
    __COURSE_BOTH operator float() const { return __course::widened<__COURSE_FRACTION_BITS>(__x); }
#endif
    template <class __I, class = typename __course::only_if<__is_integral(__I), __I>::type>
    __COURSE_BOTH __H(__I __a) : __H((double)__a) {}
};

struct __align__(4) __H2 {
    __H x, y;

    __H2() = default;
    __COURSE_BOTH __H2(__H __a, __H __b) : x(__a), y(__b) {}
};

// Conversions.
__COURSE_BOTH __H __COURSE_NAMED(float2, )(float __a) { return __a; }
__COURSE_BOTH __H __COURSE_NAMED(double2, )(double __a) { return __a; }
__COURSE_BOTH float __COURSE_NAMED(, 2float)(__H __a) { return __a; }
__COURSE_BOTH __H __COURSE_NAMED(float2, _rn)(float __a) { return __a; }
#define __COURSE_DIRECTED(SUFFIX, MODE)                                          \
    __COURSE_DEVICE __H __COURSE_NAMED(float2, SUFFIX)(float __a) {              \
        __H __r;                                                                 \
        asm("cvt" MODE "." __COURSE_PTX ".f32 %0, %1;" : "=h"(__r.__x) : "f"(__a)); \
        return __r;                                                              \
    }
__COURSE_DIRECTED(_rz, ".rz") __COURSE_DIRECTED(_ru, ".rp") __COURSE_DIRECTED(_rd, ".rm")
#define __COURSE_TO_INTEGERS(SUFFIX)                                                                              \
    __COURSE_DEVICE int __COURSE_NAMED(, 2int##SUFFIX)(__H __a) { return __float2int##SUFFIX(__a); }              \
    __COURSE_DEVICE unsigned __COURSE_NAMED(, 2uint##SUFFIX)(__H __a) { return __float2uint##SUFFIX(__a); }
__COURSE_TO_INTEGERS(_rn) __COURSE_TO_INTEGERS(_rz) __COURSE_TO_INTEGERS(_ru) __COURSE_TO_INTEGERS(_rd)
__COURSE_BOTH __H __COURSE_NAMED(int2, _rn)(int __a) { return __a; }
__COURSE_BOTH __H __COURSE_NAMED(uint2, _rn)(unsigned __a) { return __a; }
__COURSE_BOTH short __COURSE_NAMED(, _as_short)(__H __a) { return __a.__x; }
__COURSE_BOTH unsigned short __COURSE_NAMED(, _as_ushort)(__H __a) { return __a.__x; }
__COURSE_BOTH __H __COURSE_NAMED(short_as_, )(short __a) { return __builtin_bit_cast(__H, __a); }
__COURSE_BOTH __H __COURSE_NAMED(ushort_as_, )(unsigned short __a) { return __builtin_bit_cast(__H, __a); }
__COURSE_BOTH __H2 __COURSE_NAMED(float2, 2_rn)(float __a) { return {__a, __a}; }
__COURSE_BOTH __H2 __COURSE_NAMED(floats2, 2_rn)(float __a, float __b) { return {__a, __b}; }
__COURSE_BOTH __H2 __COURSE_NAMED(float22, 2_rn)(float2 __a) { return {__a.x, __a.y}; }
__COURSE_BOTH float2 __COURSE_NAMED(, 22float2)(__H2 __a) { return {__a.x, __a.y}; }
__COURSE_BOTH __H __COURSE_NAMED(low2, )(__H2 __a) { return __a.x; }
__COURSE_BOTH __H __COURSE_NAMED(high2, )(__H2 __a) { return __a.y; }
__COURSE_BOTH __H2 __COURSE_NAMED(low2, 2)(__H2 __a) { return {__a.x, __a.x}; }
__COURSE_BOTH __H2 __COURSE_NAMED(high2, 2)(__H2 __a) { return {__a.y, __a.y}; }
__COURSE_BOTH float __low2float(__H2 __a) { return __a.x; }
__COURSE_BOTH float __high2float(__H2 __a) { return __a.y; }
__COURSE_BOTH __H2 __lowhigh2highlow(__H2 __a) { return {__a.y, __a.x}; }

// Arithmetic and comparisons.
#define __COURSE_BINARY(QUALIFIED, NAME, VALUE)                                              \
    QUALIFIED __H __h##NAME(__H __p, __H __q) { float __a = __p, __b = __q; return VALUE; }  \
    QUALIFIED __H2 __h##NAME##2(__H2 __a, __H2 __b) { return {__h##NAME(__a.x, __b.x), __h##NAME(__a.y, __b.y)}; }
#define __COURSE_OPERATOR(NAME, SIGN)                                                        \
    __COURSE_BINARY(__COURSE_BOTH, NAME, __a SIGN __b)                                       \
    __COURSE_BOTH __H operator SIGN(__H __a, __H __b) { return __h##NAME(__a, __b); }        \
    __COURSE_BOTH __H2 operator SIGN(__H2 __a, __H2 __b) { return __h##NAME##2(__a, __b); }  \
    __COURSE_BOTH __H& operator SIGN##=(__H& __a, __H __b) { return __a = __a SIGN __b; }    \
    __COURSE_BOTH __H2& operator SIGN##=(__H2& __a, __H2 __b) { return __a = __a SIGN __b; }
__COURSE_OPERATOR(add, +) __COURSE_OPERATOR(sub, -) __COURSE_OPERATOR(mul, *) __COURSE_OPERATOR(div, /)
__COURSE_BINARY(__COURSE_BOTH, max, __builtin_fmaxf(__a, __b))
__COURSE_BINARY(__COURSE_BOTH, min, __builtin_fminf(__a, __b))
__COURSE_BOTH __H2 __h2div(__H2 __a, __H2 __b) { return __a / __b; }
__COURSE_BOTH __H __hneg(__H __a) { return -(float)__a; }
__COURSE_BOTH __H __habs(__H __a) { return __builtin_fabsf(__a); }
__COURSE_BOTH __H2 __hneg2(__H2 __a) { return {__hneg(__a.x), __hneg(__a.y)}; }
__COURSE_BOTH __H2 __habs2(__H2 __a) { return {__habs(__a.x), __habs(__a.y)}; }
__COURSE_BOTH __H operator-(__H __a) { return __hneg(__a); }
__COURSE_BOTH __H2 operator-(__H2 __a) { return __hneg2(__a); }
__COURSE_BOTH __H& operator++(__H& __a) { return __a += __H(1); }
__COURSE_BOTH __H& operator--(__H& __a) { return __a -= __H(1); }
__COURSE_BOTH __H operator++(__H& __a, int) { __H __old = __a; return ++__a, __old; }
__COURSE_BOTH __H operator--(__H& __a, int) { __H __old = __a; return --__a, __old; }
__COURSE_DEVICE __H __hfma(__H __a, __H __b, __H __c) {
    __H __r;
    asm("fma.rn." __COURSE_PTX " %0, %1, %2, %3;" : "=h"(__r.__x) : "h"(__a.__x), "h"(__b.__x), "h"(__c.__x));
    return __r;
}
__COURSE_DEVICE __H2 __hfma2(__H2 __a, __H2 __b, __H2 __c) { return {__hfma(__a.x, __b.x, __c.x), __hfma(__a.y, __b.y, __c.y)}; }

#define __COURSE_RELATION(NAME, SIGN, VALUE)                                                 \
    __COURSE_BOTH bool operator SIGN(__H __a, __H __b) { return (float)__a SIGN (float)__b; } \
    __COURSE_BOTH bool __h##NAME(__H __a, __H __b) { return VALUE; }                         \
    __COURSE_BOTH __H2 __h##NAME##2(__H2 __a, __H2 __b) { return {__h##NAME(__a.x, __b.x), __h##NAME(__a.y, __b.y)}; }
__COURSE_RELATION(eq, ==, __a == __b) __COURSE_RELATION(ne, !=, __builtin_islessgreater((float)__a, (float)__b))
__COURSE_RELATION(lt, <, __a < __b) __COURSE_RELATION(le, <=, __a <= __b)
__COURSE_RELATION(gt, >, __a > __b) __COURSE_RELATION(ge, >=, __a >= __b)
__COURSE_BOTH bool __hisnan(__H __a) { return __a != __a; }
__COURSE_BOTH int __hisinf(__H __a) { return __builtin_isinf_sign((float)__a); }

#define __COURSE_MATHS(NAME, VALUE)                                                          \
    __COURSE_DEVICE __H h##NAME(__H __p) { float __a = __p; return VALUE; }                  \
    __COURSE_DEVICE __H2 h2##NAME(__H2 __a) { return {h##NAME(__a.x), h##NAME(__a.y)}; }
#define __COURSE_AS_FLOAT(NAME) __COURSE_MATHS(NAME, NAME##f(__a))
__COURSE_AS_FLOAT(sqrt) __COURSE_AS_FLOAT(rsqrt) __COURSE_AS_FLOAT(sin) __COURSE_AS_FLOAT(cos)
__COURSE_AS_FLOAT(exp) __COURSE_AS_FLOAT(exp2) __COURSE_AS_FLOAT(exp10) __COURSE_AS_FLOAT(tanh)
__COURSE_AS_FLOAT(log) __COURSE_AS_FLOAT(log2) __COURSE_AS_FLOAT(log10) __COURSE_MATHS(rcp, 1 / __a)
__COURSE_AS_FLOAT(floor) __COURSE_AS_FLOAT(ceil) __COURSE_AS_FLOAT(trunc) __COURSE_AS_FLOAT(rint)

// Between threads.
#define __COURSE_SHUFFLE(NAME, LANE)                                                         \
    __COURSE_DEVICE __H NAME(unsigned __mask, __H __a, LANE __lane, int __width = 32) {      \
        return __builtin_bit_cast(__H, (unsigned short)NAME(__mask, (int)__a.__x, __lane, __width)); \
    }                                                                                        \
    __COURSE_DEVICE __H2 NAME(unsigned __mask, __H2 __a, LANE __lane, int __width = 32) {    \
        return __builtin_bit_cast(__H2, NAME(__mask, __builtin_bit_cast(int, __a), __lane, __width)); \
    }
__COURSE_SHUFFLE(__shfl_sync, int) __COURSE_SHUFFLE(__shfl_xor_sync, int)
__COURSE_SHUFFLE(__shfl_up_sync, unsigned) __COURSE_SHUFFLE(__shfl_down_sync, unsigned)
#define __COURSE_ADD(T, BITS, PTX, t)                                                        \
    __COURSE_DEVICE T atomicAdd(T* __at, T __a) {                                            \
        BITS __old;                                                                          \
        asm volatile("atom.add.noftz." PTX " %0, [%1], %2;"                                  \
                     : "=" #t(__old) : "l"(__at), #t(__builtin_bit_cast(BITS, __a)) : "memory"); \
        return __builtin_bit_cast(T, __old);                                                 \
    }
__COURSE_ADD(__H, unsigned short, __COURSE_PTX, h) __COURSE_ADD(__H2, unsigned, __COURSE_PTX "x2", r)

#undef __COURSE_ADD
#undef __COURSE_SHUFFLE
#undef __COURSE_AS_FLOAT
#undef __COURSE_MATHS
#undef __COURSE_RELATION
#undef __COURSE_OPERATOR
#undef __COURSE_BINARY
#undef __COURSE_TO_INTEGERS
#undef __COURSE_DIRECTED
#undef __H2
#undef __H
#undef __COURSE_NAMED
#undef __COURSE_FRACTION_BITS
#undef __COURSE_PTX
#undef __COURSE_H2
#undef __COURSE_H

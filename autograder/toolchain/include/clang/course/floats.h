// Floating-point intrinsics: chosen roundings, conversions and the fast approximations.
#pragma once

#define __COURSE_CAST(NAME, TO, FROM) \
    __COURSE_DEVICE TO NAME(FROM __a) { return __builtin_bit_cast(TO, __a); }
__COURSE_CAST(__float_as_int, int, float)
__COURSE_CAST(__float_as_uint, unsigned, float)
__COURSE_CAST(__int_as_float, float, int)
__COURSE_CAST(__uint_as_float, float, unsigned)
__COURSE_CAST(__double_as_longlong, long long, double)
__COURSE_CAST(__longlong_as_double, double, long long)
#undef __COURSE_CAST
__COURSE_DEVICE int __double2loint(double __a) { return __double_as_longlong(__a); }
__COURSE_DEVICE int __double2hiint(double __a) { return __double_as_longlong(__a) >> 32; }
__COURSE_DEVICE double __hiloint2double(int __high, int __low) {
    return __longlong_as_double((unsigned long long)__high << 32 | (unsigned)__low);
}

#define __COURSE_CONVERT(F, f, FLOAT, NAME, I, i, INTEGER, SUFFIX, MODE)                 \
    __COURSE_PTX1(I, __##F##2##NAME##SUFFIX, F, "cvt" MODE "i" INTEGER FLOAT, i, f)      \
    __COURSE_PTX1(F, __##NAME##2##F##SUFFIX, I, "cvt" MODE FLOAT INTEGER, f, i)
#define __COURSE_ROUNDED_IN(T, t, PTX, LETTER, SUFFIX, MODE)                             \
    __COURSE_PTX2(T, __##LETTER##add##SUFFIX, "add" MODE PTX, t)                         \
    __COURSE_PTX2(T, __##LETTER##sub##SUFFIX, "sub" MODE PTX, t)                         \
    __COURSE_PTX2(T, __##LETTER##mul##SUFFIX, "mul" MODE PTX, t)                         \
    __COURSE_PTX2(T, __##LETTER##div##SUFFIX, "div" MODE PTX, t)                         \
    __COURSE_PTX1(T, __##LETTER##rcp##SUFFIX, T, "rcp" MODE PTX, t, t)                   \
    __COURSE_PTX1(T, __##LETTER##sqrt##SUFFIX, T, "sqrt" MODE PTX, t, t)                 \
    __COURSE_CONVERT(T, t, PTX, int, int, r, ".s32", SUFFIX, MODE)                       \
    __COURSE_CONVERT(T, t, PTX, uint, unsigned, r, ".u32", SUFFIX, MODE)                 \
    __COURSE_CONVERT(T, t, PTX, ll, long long, l, ".s64", SUFFIX, MODE)                  \
    __COURSE_CONVERT(T, t, PTX, ull, unsigned long long, l, ".u64", SUFFIX, MODE)
#define __COURSE_ROUNDED(SUFFIX, MODE)                            \
    __COURSE_ROUNDED_IN(float, f, ".f32", f, SUFFIX, MODE)        \
    __COURSE_ROUNDED_IN(double, d, ".f64", d, SUFFIX, MODE)       \
    __COURSE_PTX3(float, __fmaf##SUFFIX, "fma" MODE ".f32", f)    \
    __COURSE_PTX3(double, __fma##SUFFIX, "fma" MODE ".f64", d)    \
    __COURSE_PTX1(float, __double2float##SUFFIX, double, "cvt" MODE ".f32.f64", f, d)
__COURSE_ROUNDED(_rn, ".rn")
__COURSE_ROUNDED(_rz, ".rz")
__COURSE_ROUNDED(_ru, ".rp")
__COURSE_ROUNDED(_rd, ".rm")
#undef __COURSE_ROUNDED
#undef __COURSE_ROUNDED_IN
#undef __COURSE_CONVERT

__COURSE_PTX1(float, __saturatef, float, "cvt.sat.f32.f32", f, f)
__COURSE_PTX1(float, __frsqrt_rn, float, "rsqrt.approx.f32", f, f)
__COURSE_PTX1(float, __sinf, float, "sin.approx.f32", f, f)
__COURSE_PTX1(float, __cosf, float, "cos.approx.f32", f, f)
__COURSE_PTX1(float, __tanhf, float, "tanh.approx.f32", f, f)
__COURSE_PTX1(float, __log2f, float, "lg2.approx.f32", f, f)
__COURSE_PTX1(float, __course_exp2f, float, "ex2.approx.f32", f, f)
__COURSE_PTX2(float, __fdividef, "div.approx.f32", f)
__COURSE_DEVICE float fdividef(float __a, float __b) { return __a / __b; }
__COURSE_DEVICE float __tanf(float __a) { return __fdividef(__sinf(__a), __cosf(__a)); }
__COURSE_DEVICE void __sincosf(float __a, float* __sin, float* __cos) { *__sin = __sinf(__a), *__cos = __cosf(__a); }
__COURSE_DEVICE float __expf(float __a) { return __course_exp2f(__a * 1.44269504f); }
__COURSE_DEVICE float __exp10f(float __a) { return __course_exp2f(__a * 3.32192809f); }
__COURSE_DEVICE float __logf(float __a) { return __log2f(__a) * 0.693147181f; }
__COURSE_DEVICE float __log10f(float __a) { return __log2f(__a) * 0.301029996f; }
__COURSE_DEVICE float __powf(float __a, float __b) { return __course_exp2f(__b * __log2f(__a)); }

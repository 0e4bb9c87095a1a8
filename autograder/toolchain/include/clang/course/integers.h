// Integer intrinsics, and min and max.
#pragma once

__COURSE_DEVICE int __popc(unsigned __a) { return __builtin_popcount(__a); }
__COURSE_DEVICE int __popcll(unsigned long long __a) { return __builtin_popcountll(__a); }
__COURSE_PTX1(int, __clz, int, "clz.b32", r, r)
__COURSE_PTX1(int, __clzll, long long, "clz.b64", r, l)
__COURSE_PTX1(unsigned, __brev, unsigned, "brev.b32", r, r)
__COURSE_PTX1(unsigned long long, __brevll, unsigned long long, "brev.b64", l, l)
__COURSE_DEVICE int __ffs(int __a) { return 32 - __clz(__a & -(unsigned)__a); }
__COURSE_DEVICE int __ffsll(long long __a) { return 64 - __clzll(__a & -(unsigned long long)__a); }

__COURSE_PTX2(int, __mulhi, "mul.hi.s32", r)
__COURSE_PTX2(unsigned, __umulhi, "mul.hi.u32", r)
__COURSE_PTX2(long long, __mul64hi, "mul.hi.s64", l)
__COURSE_PTX2(unsigned long long, __umul64hi, "mul.hi.u64", l)
__COURSE_PTX2(int, __mul24, "mul24.lo.s32", r)
__COURSE_PTX2(unsigned, __umul24, "mul24.lo.u32", r)
__COURSE_DEVICE unsigned __sad(int __a, int __b, unsigned __c) { return __nvvm_sad_i(__a, __b, __c); }
__COURSE_PTX3(unsigned, __usad, "sad.u32", r)
__COURSE_DEVICE int __hadd(int __a, int __b) { return ((long long)__a + __b) >> 1; }
__COURSE_DEVICE int __rhadd(int __a, int __b) { return ((long long)__a + __b + 1) >> 1; }
__COURSE_DEVICE unsigned __uhadd(unsigned __a, unsigned __b) { return ((long long)__a + __b) >> 1; }
__COURSE_DEVICE unsigned __urhadd(unsigned __a, unsigned __b) { return ((long long)__a + __b + 1) >> 1; }
__COURSE_PTX3(int, __dp4a, "dp4a.s32.s32", r)
__COURSE_PTX3(unsigned, __dp4a, "dp4a.u32.u32", r)
__COURSE_DEVICE int __dp4a(char4 __a, char4 __b, int __c) {
    return __dp4a(__builtin_bit_cast(int, __a), __builtin_bit_cast(int, __b), __c);
}
__COURSE_DEVICE unsigned __dp4a(uchar4 __a, uchar4 __b, unsigned __c) {
    return __dp4a(__builtin_bit_cast(unsigned, __a), __builtin_bit_cast(unsigned, __b), __c);
}

__COURSE_PTX3(unsigned, __funnelshift_l, "shf.l.wrap.b32", r)
__COURSE_PTX3(unsigned, __funnelshift_lc, "shf.l.clamp.b32", r)
__COURSE_PTX3(unsigned, __funnelshift_r, "shf.r.wrap.b32", r)
__COURSE_PTX3(unsigned, __funnelshift_rc, "shf.r.clamp.b32", r)
__COURSE_DEVICE unsigned __byte_perm(unsigned __a, unsigned __b, unsigned __picks) {
    return __nvvm_prmt(__a, __b, __picks & 0x7777);
}

// These are templates, so that they give way to a program's own min. nvcc gives host code them too.
// There they must also lose to std::min, so the host's are of the most general kind.
#define __COURSE_YIELDING template <class = void> __COURSE_DEVICE
#define __COURSE_EXTREME(NAME, R, A, B)                                                        \
    __COURSE_YIELDING R NAME(A __a, B __b) { return __builtin_elementwise_##NAME((R)__a, (R)__b); }
#define __COURSE_EXTREME_OF(NAME, T)                   \
    __COURSE_EXTREME(NAME, T, T, T)                    \
    __COURSE_EXTREME(NAME, unsigned T, unsigned T, unsigned T) \
    __COURSE_EXTREME(NAME, unsigned T, T, unsigned T)  \
    __COURSE_EXTREME(NAME, unsigned T, unsigned T, T)
#define __COURSE_EXTREMES(NAME, BEATS)                                                         \
    __COURSE_EXTREME_OF(NAME, int) __COURSE_EXTREME_OF(NAME, long) __COURSE_EXTREME_OF(NAME, long long) \
    __COURSE_YIELDING float NAME(float __a, float __b) { return __builtin_f##NAME##f(__a, __b); } \
    __COURSE_YIELDING double NAME(double __a, double __b) { return __builtin_f##NAME(__a, __b); } \
    __COURSE_YIELDING double NAME(float __a, double __b) { return __builtin_f##NAME(__a, __b); } \
    __COURSE_YIELDING double NAME(double __a, float __b) { return __builtin_f##NAME(__a, __b); } \
    __COURSE_YIELDING unsigned u##NAME(unsigned __a, unsigned __b) { return NAME(__a, __b); }    \
    __COURSE_YIELDING long long ll##NAME(long long __a, long long __b) { return NAME(__a, __b); } \
    __COURSE_YIELDING unsigned long long ull##NAME(unsigned long long __a, unsigned long long __b) { \
        return NAME(__a, __b);                                                                 \
    }                                                                                          \
    __COURSE_HOST_EXTREME(NAME, BEATS)
#ifdef __COURSE_ANSWER__
#define __COURSE_HOST_EXTREME(NAME, BEATS)
#else
#define __COURSE_HOST_EXTREME(NAME, BEATS)                                                                        \
    template <class __A, class __B, class __R = typename __course::only_if<                                       \
                                    __is_arithmetic(__A) && __is_arithmetic(__B), decltype(__A() + __B())>::type> \
    __host__ inline __R NAME(__A __a, __B __b) { return (__R)__b BEATS (__R)__a || __a != __a ? __b : __a; }
#endif
__COURSE_EXTREMES(min, <)
__COURSE_EXTREMES(max, >)
#undef __COURSE_HOST_EXTREME
#undef __COURSE_EXTREMES
#undef __COURSE_EXTREME_OF
#undef __COURSE_EXTREME
#undef __COURSE_YIELDING

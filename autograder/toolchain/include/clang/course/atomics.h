// Atomics in their three scopes, and the other special ways to reach memory.
#pragma once

#define __COURSE_ATOMIC(NAME, PTX, T, t)                                                   \
    __COURSE_DEVICE T NAME(T* __at, T __value) {                                           \
        T __old;                                                                           \
        asm volatile("atom" PTX " %0, [%1], %2;" : "=" #t(__old) : "l"(__at), #t(__value) : "memory"); \
        return __old;                                                                      \
    }
#define __COURSE_SWAP(NAME, PTX, T, t)                                                     \
    __COURSE_DEVICE T NAME(T* __at, T __expected, T __value) {                             \
        T __old;                                                                           \
        asm volatile("atom" PTX " %0, [%1], %2, %3;"                                       \
                     : "=" #t(__old) : "l"(__at), #t(__expected), #t(__value) : "memory"); \
        return __old;                                                                      \
    }
#define __COURSE_ON_BITS(MAKE, NAME, PTX)   \
    MAKE(NAME, PTX ".b32", int, r)          \
    MAKE(NAME, PTX ".b32", unsigned, r)     \
    MAKE(NAME, PTX ".b64", unsigned long long, l)
#define __COURSE_LOGIC(NAME, PTX) \
    __COURSE_ON_BITS(__COURSE_ATOMIC, NAME, PTX) __COURSE_ATOMIC(NAME, PTX ".b64", long long, l)
#define __COURSE_ON_NUMBERS(NAME, PTX)              \
    __COURSE_ATOMIC(NAME, PTX ".s32", int, r)       \
    __COURSE_ATOMIC(NAME, PTX ".u32", unsigned, r)  \
    __COURSE_ATOMIC(NAME, PTX ".u64", unsigned long long, l)
#define __COURSE_ATOMICS(SUFFIX, SCOPE)                                 \
    __COURSE_ON_NUMBERS(atomicAdd##SUFFIX, SCOPE ".add")                \
    __COURSE_ATOMIC(atomicAdd##SUFFIX, SCOPE ".add.f32", float, f)      \
    __COURSE_ATOMIC(atomicAdd##SUFFIX, SCOPE ".add.f64", double, d)     \
    __COURSE_ON_NUMBERS(atomicMin##SUFFIX, SCOPE ".min")                \
    __COURSE_ATOMIC(atomicMin##SUFFIX, SCOPE ".min.s64", long long, l)  \
    __COURSE_ON_NUMBERS(atomicMax##SUFFIX, SCOPE ".max")                \
    __COURSE_ATOMIC(atomicMax##SUFFIX, SCOPE ".max.s64", long long, l)  \
    __COURSE_ATOMIC(atomicInc##SUFFIX, SCOPE ".inc.u32", unsigned, r)   \
    __COURSE_ATOMIC(atomicDec##SUFFIX, SCOPE ".dec.u32", unsigned, r)   \
    __COURSE_LOGIC(atomicAnd##SUFFIX, SCOPE ".and")                     \
    __COURSE_LOGIC(atomicOr##SUFFIX, SCOPE ".or")                       \
    __COURSE_LOGIC(atomicXor##SUFFIX, SCOPE ".xor")                     \
    __COURSE_ON_BITS(__COURSE_ATOMIC, atomicExch##SUFFIX, SCOPE ".exch") \
    __COURSE_ATOMIC(atomicExch##SUFFIX, SCOPE ".exch.b32", float, f)    \
    __COURSE_ON_BITS(__COURSE_SWAP, atomicCAS##SUFFIX, SCOPE ".cas")    \
    __COURSE_SWAP(atomicCAS##SUFFIX, SCOPE ".cas.b16", unsigned short, h) \
    __COURSE_DEVICE int atomicSub##SUFFIX(int* __at, int __value) {     \
        return atomicAdd##SUFFIX(__at, (int)-(unsigned)__value);        \
    }                                                                   \
    __COURSE_DEVICE unsigned atomicSub##SUFFIX(unsigned* __at, unsigned __value) { \
        return atomicAdd##SUFFIX(__at, -__value);                       \
    }
__COURSE_ATOMICS(, "")
__COURSE_ATOMICS(_block, ".cta")
__COURSE_ATOMICS(_system, ".sys")
#undef __COURSE_ATOMICS
#undef __COURSE_ON_NUMBERS
#undef __COURSE_LOGIC
#undef __COURSE_ON_BITS
#undef __COURSE_SWAP
#undef __COURSE_ATOMIC

// The simulator has no caches, so these are plain accesses.
#define __COURSE_LOAD(NAME) template <class __T> __COURSE_DEVICE __T NAME(const __T* __at) { return *__at; }
#define __COURSE_STORE(NAME) \
    template <class __T> __COURSE_DEVICE void NAME(__T* __at, typename __course::only_if<true, __T>::type __value) { *__at = __value; }
__COURSE_LOAD(__ldg) __COURSE_LOAD(__ldca) __COURSE_LOAD(__ldcg)
__COURSE_LOAD(__ldcs) __COURSE_LOAD(__ldlu) __COURSE_LOAD(__ldcv)
__COURSE_STORE(__stwb) __COURSE_STORE(__stcg) __COURSE_STORE(__stcs) __COURSE_STORE(__stwt)
#undef __COURSE_STORE
#undef __COURSE_LOAD

#define __COURSE_SPACE(NAME, SPACE, PTX)                                                      \
    __COURSE_DEVICE unsigned __is##NAME(const void* __at) { return __nvvm_isspacep_##PTX(__at); } \
    __COURSE_PTX1(size_t, __cvta_generic_to_##SPACE, const void*, "cvta.to." #PTX ".u64", l, l) \
    __COURSE_PTX1(void*, __cvta_##SPACE##_to_generic, size_t, "cvta." #PTX ".u64", l, l)
__COURSE_SPACE(Global, global, global)
__COURSE_SPACE(Shared, shared, shared)
__COURSE_SPACE(Constant, constant, const)
__COURSE_SPACE(Local, local, local)
#undef __COURSE_SPACE

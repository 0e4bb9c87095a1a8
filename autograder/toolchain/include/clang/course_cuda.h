// What CUDA C has without any #include, for clang, which brings none of it.
//
// It includes no system header, and must come before them all. It suits the host pass as well as
// the device pass. The runtime's calls, such as cudaMalloc, are not here.
#pragma once
#pragma clang system_header

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__ __attribute__((grid_constant))
#define __forceinline__ __inline__
#define __inline_hint__ __inline__
#define __maxnreg__(COUNT)
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __align__(BYTES) __attribute__((aligned(BYTES)))
#define __builtin_align__(BYTES) __align__(BYTES)

// These functions have no lines, so that what they do is found on the line that calls them. One
// that branches is really called: its branches are then known not to be the caller's own.
#define __COURSE_INLINE __inline__ __attribute__((always_inline, nodebug))
#define __COURSE_DEVICE __device__ __COURSE_INLINE
#define __COURSE_BOTH __host__ __device__ __COURSE_INLINE
#define __COURSE_BRANCHING __device__ __inline__ __attribute__((nodebug))

// A function that is one PTX instruction. The letters are the kinds of its registers.
#define __COURSE_PTX1(R, NAME, A, PTX, r, a) \
    __COURSE_DEVICE R NAME(A __a) { R __r; asm(PTX " %0, %1;" : "=" #r(__r) : #a(__a)); return __r; }
#define __COURSE_PTX2(T, NAME, PTX, t)                              \
    __COURSE_DEVICE T NAME(T __a, T __b) {                          \
        T __r;                                                      \
        asm(PTX " %0, %1, %2;" : "=" #t(__r) : #t(__a), #t(__b));   \
        return __r;                                                 \
    }
#define __COURSE_PTX3(T, NAME, PTX, t)                                          \
    __COURSE_DEVICE T NAME(T __a, T __b, T __c) {                               \
        T __r;                                                                  \
        asm(PTX " %0, %1, %2, %3;" : "=" #t(__r) : #t(__a), #t(__b), #t(__c));  \
        return __r;                                                             \
    }

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

namespace __course {
template <bool, class __T> struct only_if {};
template <class __T> struct only_if<true, __T> { typedef __T type; };
}  // namespace __course

#include "course/vectors.h"
#include "course/threads.h"
#include "course/atomics.h"
#include "course/integers.h"
#include "course/floats.h"
#include "course/maths.h"
#include "course/rare_maths.h"
#include "course/simd.h"
#include "course/library.h"

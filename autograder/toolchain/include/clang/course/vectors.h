// float4 and its kin, with CUDA's alignments, and dim3.
#pragma once

#define __COURSE_VECTORS(NAME, T)                                                              \
    struct NAME##1 { T x; };                                                                   \
    struct __align__(2 * sizeof(T)) NAME##2 { T x, y; };                                       \
    struct NAME##3 { T x, y, z; };                                                             \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) NAME##4 { T x, y, z, w; };            \
    __COURSE_BOTH NAME##1 make_##NAME##1(T x) { return {x}; }                                  \
    __COURSE_BOTH NAME##2 make_##NAME##2(T x, T y) { return {x, y}; }                          \
    __COURSE_BOTH NAME##3 make_##NAME##3(T x, T y, T z) { return {x, y, z}; }                  \
    __COURSE_BOTH NAME##4 make_##NAME##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__COURSE_VECTORS(char, signed char)
__COURSE_VECTORS(uchar, unsigned char)
__COURSE_VECTORS(short, short)
__COURSE_VECTORS(ushort, unsigned short)
__COURSE_VECTORS(int, int)
__COURSE_VECTORS(uint, unsigned)
__COURSE_VECTORS(long, long)
__COURSE_VECTORS(ulong, unsigned long)
__COURSE_VECTORS(longlong, long long)
__COURSE_VECTORS(ulonglong, unsigned long long)
__COURSE_VECTORS(float, float)
__COURSE_VECTORS(double, double)
#undef __COURSE_VECTORS

struct dim3 {
    unsigned x, y, z;
    __COURSE_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    __COURSE_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __COURSE_BOTH constexpr operator uint3() const { return uint3{x, y, z}; }
};

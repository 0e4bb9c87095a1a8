// The rest of the C library that device code may call.
#pragma once

extern "C" {
__device__ int printf(const char*, ...);
__device__ void* malloc(size_t);
__device__ void free(void*);
__device__ __attribute__((noreturn)) void __assertfail(const char*, const char*, unsigned, const char*, size_t);
}

__COURSE_BRANCHING void* memcpy(void* __to, const void* __from, size_t __bytes) {
    return __builtin_memcpy(__to, __from, __bytes);
}
__COURSE_BRANCHING void* memset(void* __to, int __byte, size_t __bytes) {
    return __builtin_memset(__to, __byte, __bytes);
}
__COURSE_DEVICE long clock() { return clock64(); }
namespace std { using ::printf; using ::malloc; using ::free; using ::memcpy; using ::memset; }

// What assert() calls in the C libraries of Linux, macOS and Windows.
__COURSE_DEVICE void __assert_fail(const char* __text, const char* __file, unsigned __line, const char* __function) {
    __assertfail(__text, __file, __line, __function, 1);
}
__COURSE_DEVICE void __assert_rtn(const char* __function, const char* __file, int __line, const char* __text) {
    __assertfail(__text, __file, __line, __function, 1);
}
__COURSE_DEVICE void _assert(const char* __text, const char* __file, unsigned __line) {
    __assertfail(__text, __file, __line, "", 1);
}

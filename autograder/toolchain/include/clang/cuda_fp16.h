// Our own small half precision: __half and __half2.
#pragma once
#pragma clang system_header

#define __CUDA_FP16_H__
#define __COURSE_H __half
#define __COURSE_H2 __half2
#define __COURSE_PTX "f16"
#define __COURSE_FRACTION_BITS 10
#define __COURSE_NAMED(BEFORE, AFTER) __##BEFORE##half##AFTER
#include "course/narrow_floats.h"

typedef __half half;
typedef __half2 half2;
__COURSE_BOTH __half2 __halves2half2(__half __a, __half __b) { return {__a, __b}; }
__COURSE_BOTH __half2 __half2half2(__half __a) { return {__a, __a}; }
__COURSE_BOTH __half2 make_half2(__half __a, __half __b) { return {__a, __b}; }

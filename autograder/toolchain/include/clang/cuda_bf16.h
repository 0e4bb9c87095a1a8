// Our own small bfloat16: __nv_bfloat16 and __nv_bfloat162.
#pragma once
#pragma clang system_header

#define __CUDA_BF16_H__
#define __COURSE_H __nv_bfloat16
#define __COURSE_H2 __nv_bfloat162
#define __COURSE_PTX "bf16"
#define __COURSE_FRACTION_BITS 7
#define __COURSE_NAMED(BEFORE, AFTER) __##BEFORE##bfloat16##AFTER
#include "course/narrow_floats.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
__COURSE_BOTH nv_bfloat162 __halves2bfloat162(nv_bfloat16 __a, nv_bfloat16 __b) { return {__a, __b}; }
__COURSE_BOTH nv_bfloat162 __bfloat162bfloat162(nv_bfloat16 __a) { return {__a, __a}; }
__COURSE_BOTH nv_bfloat162 make_bfloat162(nv_bfloat16 __a, nv_bfloat16 __b) { return {__a, __b}; }

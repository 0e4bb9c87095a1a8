// Scans over a group within one warp, and the operations that they and reductions take.
#pragma once
#pragma clang system_header

#include <cooperative_groups.h>

namespace cooperative_groups {

#define __COURSE_OPERATION(NAME, VALUE) \
    template <class __T> struct NAME { __COURSE_BRANCHING __T operator()(__T __a, __T __b) const { return VALUE; } };
__COURSE_OPERATION(plus, __a + __b)
__COURSE_OPERATION(less, __b < __a ? __b : __a)
__COURSE_OPERATION(greater, __a < __b ? __b : __a)
__COURSE_OPERATION(bit_and, __a & __b)
__COURSE_OPERATION(bit_or, __a | __b)
__COURSE_OPERATION(bit_xor, __a ^ __b)
#undef __COURSE_OPERATION

template <class __T, class Operation = plus<__T>>
__COURSE_BRANCHING __T inclusive_scan(const coalesced_group& __group, __T __value, Operation __operation = {}) {
    for (unsigned __delta = 1; __delta < __group.size(); __delta *= 2) {
        __T __before = __group.shfl_up(__value, __delta);
        if (__group.thread_rank() >= __delta) __value = __operation(__before, __value);
    }
    return __value;
}

template <class __T, class Operation = plus<__T>>
__COURSE_BRANCHING __T exclusive_scan(const coalesced_group& __group, __T __value, Operation __operation = {}) {
    __T __before = __group.shfl_up(inclusive_scan(__group, __value, __operation), 1);
    return __group.thread_rank() ? __before : __T();
}

}  // namespace cooperative_groups

// Reductions over a group within one warp.
#pragma once
#pragma clang system_header

#include <cooperative_groups/scan.h>

namespace cooperative_groups {

template <class __T, class Operation>
__COURSE_DEVICE __T reduce(const coalesced_group& __group, __T __value, Operation __operation) {
    return __group.shfl(inclusive_scan(__group, __value, __operation), __group.size() - 1);
}

template <unsigned Size, class Parent, class __T, class Operation>
__COURSE_BRANCHING __T reduce(const thread_block_tile<Size, Parent>& __tile, __T __value, Operation __operation) {
    for (unsigned __bit = Size / 2; __bit; __bit /= 2) __value = __operation(__value, __tile.shfl_xor(__value, __bit));
    return __value;
}

}  // namespace cooperative_groups

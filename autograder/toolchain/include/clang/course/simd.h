// The intrinsics that treat a word as 2 or 4 small integers, such as __vadd4.
#pragma once

namespace __course {
// `__each` gets two parts, and the least and the most that a part can be. With `Adds`, the results
// are added up; otherwise each goes where its parts were.
template <int Count, bool Signed, bool Adds = false, class __F>
__COURSE_BRANCHING unsigned by_parts(unsigned __a, unsigned __b, __F __each) {
    constexpr int __bits = 32 / Count, __mask = (1 << __bits) - 1, __least = Signed ? -(__mask + 1) / 2 : 0;
    unsigned __r = 0;
    for (int __at = 0; __at < 32; __at += __bits) {
        int __p = ((__a >> __at) - __least & __mask) + __least, __q = ((__b >> __at) - __least & __mask) + __least;
        unsigned __part = __each(__p, __q, __least, __least + __mask);
        __r += Adds ? __part : (__part & __mask) << __at;
    }
    return __r;
}
}  // namespace __course

#define __COURSE_PARTS(NAME, SECOND, VALUE, ...)                                             \
    template <class = void> __COURSE_DEVICE unsigned __v##NAME(unsigned __a, unsigned __b SECOND) { \
        return __course::by_parts<__VA_ARGS__>(                                              \
            __a, __b, [](int __p, int __q, int __least, int __most) __attribute__((nodebug)) { return VALUE; }); \
    }
#define __COURSE_SIZES(NAME, SECOND, VALUE, ...) \
    __COURSE_PARTS(NAME##2, SECOND, VALUE, 2, __VA_ARGS__) __COURSE_PARTS(NAME##4, SECOND, VALUE, 4, __VA_ARGS__)
#define __COURSE_SIGNS(NAME, AFTER, VALUE, ADDS) \
    __COURSE_SIZES(NAME##s##AFTER, , VALUE, true, ADDS) __COURSE_SIZES(NAME##u##AFTER, , VALUE, false, ADDS)
#define __COURSE_CLAMPED(VALUE) min(max(VALUE, __least), __most)
#define __COURSE_ORDER(NAME, SIGN) \
    __COURSE_SIGNS(cmp##NAME, , -(__p SIGN __q), false) __COURSE_SIGNS(set##NAME, , +(__p SIGN __q), false)

__COURSE_SIZES(add, , __p + __q, false) __COURSE_SIZES(sub, , __p - __q, false)
__COURSE_SIZES(haddu, , (__p + __q) >> 1, false)
__COURSE_SIZES(cmpeq, , -(__p == __q), false) __COURSE_SIZES(seteq, , +(__p == __q), false)
__COURSE_SIZES(cmpne, , -(__p != __q), false) __COURSE_SIZES(setne, , +(__p != __q), false)
__COURSE_SIZES(abs, = 0, max(__p, -__p), true) __COURSE_SIZES(absss, = 0, __COURSE_CLAMPED(max(__p, -__p)), true)
__COURSE_SIZES(neg, = 0, -__p, true) __COURSE_SIZES(negss, = 0, __COURSE_CLAMPED(-__p), true)
__COURSE_SIGNS(add, s, __COURSE_CLAMPED(__p + __q), false) __COURSE_SIGNS(sub, s, __COURSE_CLAMPED(__p - __q), false)
__COURSE_SIGNS(max, , max(__p, __q), false) __COURSE_SIGNS(min, , min(__p, __q), false)
__COURSE_SIGNS(absdiff, , max(__p - __q, __q - __p), false) __COURSE_SIGNS(sad, , max(__p - __q, __q - __p), true)
__COURSE_SIGNS(avg, , (__p + __q + (__p + __q >= 0)) >> 1, false)
__COURSE_ORDER(lt, <) __COURSE_ORDER(le, <=) __COURSE_ORDER(gt, >) __COURSE_ORDER(ge, >=)

#undef __COURSE_ORDER
#undef __COURSE_CLAMPED
#undef __COURSE_SIGNS
#undef __COURSE_SIZES
#undef __COURSE_PARTS

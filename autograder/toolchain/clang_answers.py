"""Has clang compile device code as NVRTC would: with its options, and with no host's headers."""

import re
from collections.abc import Sequence

from autograder.findings import CourseError
from autograder.toolchain import Build, clang, clang_build, prelude

_OWN_HEADERS = clang.HEADERS.parent / "clang_answers"
_FLAGS = (
    "--target=x86_64-unknown-linux-gnu",  # only for the sizes of types, which so never vary
    *("-nostdinc", "-D__COURSE_ANSWER__", "-isystem", str(_OWN_HEADERS)),
    *("-include", str(_OWN_HEADERS / "course_answer.h")),
    *(
        word
        for name in prelude.EMPTY_HEADERS
        for part in ("-remap-file", f"{_OWN_HEADERS / name};{_OWN_HEADERS / 'course_empty.h'}")
        for word in ("-Xclang", part)
    ),
)
# What has no __device__ before it is device code too, as under NVRTC's -default-device.
_DEFAULT_DEVICE = "#pragma clang force_cuda_host_device begin\n"

_FLUSH = "-fgpu-flush-denormals-to-zero"
# NVRTC's options, with one dash or two, and clang's for them. Most only tune the machine code.
_OPTIONS = {
    r"(?:D|define-macro[= ])[= ]*(.+)": r"-D\1",
    r"(?:U|undefine-macro[= ])[= ]*(.+)": r"-U\1",
    r"(?:I|include-path[= ])[= ]*(.+)": r"-I\1",
    r"(?:include|pre-include)[= ]+(.+)": r"-include\1",
    r"std[= ]+c\+\+(?:03|11|14|17)": "",
    r"std[= ]+(c\+\+2\d)": r"-std=\1",
    r"use_fast_math|ftz[= ]+true": _FLUSH,
    r"fmad[= ]+false": "-ffp-contract=off",
    r"(?:ftz|fmad|prec-div|prec-sqrt|rdc|relocatable-device-code)[= ]+(?:true|false)": "",
    r"(?:maxrregcount|dopt|Xptxas|ptxas-options|diag-\w+|split-compile)[= ].+": "",
    r"restrict|extra-device-vectorization|device-int128|minimal|pch|dw|device-w|dc|device-c": "",
}


def build(source: str, options: Sequence[str], name_expressions: Sequence[str], sm: str) -> Build:
    """`options` are NVRTC's."""
    flags = [*_FLAGS, *filter(None, map(_translated, options))]
    before = f'# 1 "{prelude.NAME}" 3\n{prelude.text_for(source)}\n{_DEFAULT_DEVICE}# 1 "start"\n'
    return clang_build.build(source, flags, name_expressions, sm, before)


def _translated(option: str) -> str:
    for pattern, flag in _OPTIONS.items():
        if match := re.fullmatch(f"--?(?:{pattern})", option.strip()):
            return match.expand(flag)
    raise CourseError(f"{clang.require().name} refuses an option: {option} is not one it knows.")

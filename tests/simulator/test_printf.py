"""A kernel's printf, against the C library's."""

import ctypes
import itertools
import math
import platform
import struct

import numpy as np
import pytest
from support import kinds

import course
from autograder.simulator import printf


def ours(format, *arguments):
    """Packs ctypes values as a kernel does, each aligned to its size."""
    packed = b""
    for argument in map(bytes, arguments):
        packed += bytes(-len(packed) % len(argument)) + argument
    buffers = [ctypes.create_string_buffer(data) for data in (format, packed)]
    call = printf.Call(lambda address: (address, 1000), ctypes.addressof(buffers[1]), 0)
    return call.format(ctypes.addressof(buffers[0]))


def theirs(format, *arguments):
    text = ctypes.create_string_buffer(1000)
    length = ctypes.CDLL(None).snprintf(text, ctypes.c_size_t(1000), format, *arguments)
    return text.raw[:length]


class Text(ctypes.c_char_p):
    def __bytes__(self):
        return struct.pack("<Q", ctypes.cast(self, ctypes.c_void_p).value)


INTS = [ctypes.c_int(n) for n in (0, 7, -1, 200, 70000, -(2**31))]
LONGS = [ctypes.c_int64(n) for n in (0, -5, 2**40, -(2**63))]
REALS = [0.0, -0.0, 0.5, 2.5, -1.0, 1 / 3, 1.999, 99999.95, 1e-5, 123456789.0, 1e100, 5e-324]
REALS = [ctypes.c_double(x) for x in (*REALS, math.inf, -math.inf, math.nan)]
CONVERSIONS = dict.fromkeys("d i u o x X hd hu hhd hhx".split(), INTS)  # noqa: SIM905
CONVERSIONS |= dict.fromkeys(["ld", "lld", "llu", "llx", "zu", "jd", "td"], LONGS)
CONVERSIONS |= dict.fromkeys([*"fFeEgGaA", "lf"], REALS)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other libraries differ in details")
def test_every_conversion_prints_as_in_c():
    flags = ["", "-", "+", " ", "#", "0", "-0", "+0#"]
    cases = [
        (f"<%{flag}{width}{precision}{letter}>", value)
        for flag, width, precision in itertools.product(flags, ["", "12"], ["", ".", ".2"])
        for letter, values in CONVERSIONS.items()
        for value in values
    ]
    for width in ("", "6", "-6"):
        cases += [(f"%{width}{p}s", Text(s.encode())) for p in ("", ".2") for s in ("", "größe")]
        cases += [(f"%{width}c", ctypes.c_int(n)) for n in (0, 65, 200, 256 + 66)]
        cases += [(f"%{width}p", ctypes.c_void_p(n)) for n in (0, 0xBEEF)]
    cases += [("%*.*f|", *map(ctypes.c_int, pair), REALS[5]) for pair in ((9, 2), (-9, 2), (9, -1))]
    cases += [(f"%.15{letter}", value) for letter in "fega" for value in REALS]
    cases += [("100%% %d %f %d %lld", INTS[1], REALS[2], INTS[2], LONGS[1])]
    for format, *arguments in cases:
        expected = theirs(format.encode(), *arguments)
        assert ours(format.encode(), *arguments) == expected, (format, arguments)


def test_both_kinds_of_string_and_every_promoted_type_print():
    source = r"""__global__ void k(const char* name, float zero) {
        char own[] = "own";
        __shared__ char shared[2];
        shared[0] = 's', shared[1] = 0;
        int count = printf("%s %s %s %s %c %d %hd %.1f %lld π→%%\n",
                           name, own, shared, "literal", 'x', true, (short)-2, 1.5f, -1ll << 40);
        printf("%d %f %f %f %f\n",
               count, zero / zero, sqrtf(zero - 1), 1 / zero - 1 / zero, -1 / zero);
        printf("no arguments");
    }"""
    report = course.RawKernel(source, "k").check(
        1, 1, (np.frombuffer("é\0".encode(), "i1"), np.float32(0))
    )
    assert report.findings == []
    assert report.stdout.split("\n") == [
        "é own s literal x 1 -2 1.5 -1099511627776 π→%",
        "9 nan nan nan -inf",
        "no arguments",
    ]


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        ('printf("%d %d %d %d %d", 1)', "out-of-bounds"),
        ('printf("%d")', "out-of-bounds"),
        ('printf("%s", 12345ll)', "out-of-bounds"),
        ('printf("%999999999d", 1)', "limit"),
    ],
)
def test_a_faulty_call_is_a_finding(call, kind):
    assert kinds(course.RawKernel(f"__global__ void k() {{ {call}; }}", "k").check(1, 1, ())) == {
        kind
    }

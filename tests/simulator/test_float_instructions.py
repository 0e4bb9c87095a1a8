"""Floating-point instructions against fractions, in every rounding mode."""

import itertools
import math
import operator
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from exact import TO_INTEGER, TYPES, Row, mismatches

MODES = list(TO_INTEGER)
INTEGERS = [f"{kind}{bits}" for kind in "us" for bits in (8, 16, 32, 64)]
AMPERE, HOPPER = ["-arch=sm_80"], ["-arch=sm_90"]  # for bfloat16


def root(a):
    """Close enough to round right: it is exact, or strictly between two close neighbours."""
    scale = 1 << 700
    whole = math.isqrt(int(a * scale * scale))
    return Fraction(2 * whole + (whole * whole != a * scale * scale), 2 * scale)


OPERATIONS = {
    "add": (2, operator.add),
    "sub": (2, operator.sub),
    "mul": (2, operator.mul),
    "div": (2, operator.truediv),
    "fma": (3, lambda a, b, c: a * b + c),
    "mad": (3, lambda a, b, c: a * b + c),
    "rcp": (1, lambda a: 1 / a),
    "sqrt": (1, lambda a: root(a) if isinstance(a, Fraction) else np.sqrt(a)),
}


def exactly(name, mode, *values):
    compute = OPERATIONS[name][1]
    is_undefined = values[-1] == 0 if name in ("div", "rcp") else name == "sqrt" and values[0] < 0
    if all(map(math.isfinite, values)) and not is_undefined:
        if result := compute(*map(Fraction, values)):
            return result
    elif len(values) == 3 and all(map(math.isfinite, values[:2])):
        return values[2]  # the product is not rounded, so it cannot overflow
    with np.errstate(all="ignore"):
        if mode == "rm" and name in ("add", "sub", "fma", "mad"):  # where x - x is -0
            flipped = [v if len(values) == 3 and i == 1 else -v for i, v in enumerate(values)]
            return -float(compute(*map(np.float64, flipped)))
        return float(compute(*map(np.float64, values)))


def finish(words, type, value):
    value = type.flush(value) if "ftz" in words else value
    if "sat" in words:
        return min(value, 1.0) if value > 0 else 0.0
    return max(value, 0.0) if "relu" in words else value


def row(spelling, count, reference):
    """`reference` works on one number of each operand, and pairs use it twice."""
    *words, name = spelling.split(".")
    type = TYPES[name.removesuffix("x2")]
    mode = next((word for word in words if word in MODES), "rn")

    def single(*values):
        values = map(type.flush, values) if "ftz" in words else values
        return finish(words, type, type.round(reference(*values), mode))

    def double(*pairs):
        return [single(*values) for values in zip(*pairs, strict=True)]

    return Row(spelling, f"{name} " * (count + 1), double if "x2" in name else single)


def arithmetic(spelling):
    name, mode, *_ = spelling.split(".")
    return row(spelling, OPERATIONS[name][0], partial(exactly, name, mode))


@pytest.mark.parametrize("type", ["f32", "f64", "ftz.f32"])
def test_arithmetic_rounds_once_in_every_mode(type):
    rows = [arithmetic(f"{name}.{mode}.{type}") for name in OPERATIONS for mode in MODES]
    assert mismatches(rows) == []


def test_halves_round_once_alone_and_in_pairs():
    forms = itertools.product(["add", "sub", "mul", "fma"], ["", ".ftz", ".sat"], ["", "x2"])
    rows = [arithmetic(f"{name}.rn{extra}.f16{pair}") for name, extra, pair in forms]
    rows += [arithmetic(f"{name}.rn.sat.f32") for name in ("add", "sub", "mul", "fma")]
    assert mismatches(rows) == []


def test_bfloat16_rounds_once():
    forms = itertools.product(["add", "sub", "mul", "fma"], ["bf16", "bf16x2"])
    rows = [arithmetic(f"{name}.rn.{type}") for name, type in forms]
    tie = arithmetic("fma.rn.bf16")  # that an addend breaks, though a double would lose it
    tie.also = ((17.0, 17.0, 2.0**-100), (17.0, 19.0, -(2.0**-100)))
    rows += [
        tie,
        *(
            Row(f"cvt.rn.bf16.{t}", f"bf16 {t}", int, ((2**60 + 2**52 + 1,),))
            for t in INTEGERS[3::4]
        ),
    ]
    rows += [conversion(f"cvt.{mode}.bf16.{t}") for mode in MODES for t in ("f32", "f64", "s32")]
    rows += [conversion(s) for s in ("cvt.f32.bf16", "cvt.rzi.s32.bf16", "cvt.rn.relu.bf16.f32")]
    assert mismatches(rows, HOPPER) == []


def extreme(choose, keeps_nan, a, b):
    numbers = [value for value in (a, b) if value == value]
    if len(numbers) < 1 + keeps_nan:
        return math.nan
    return choose(numbers, key=lambda value: (value, math.copysign(1, value)))


def test_signs_minima_and_maxima_treat_zeros_and_nan_as_ptx_says():
    rows = []
    for type in ("f32", "ftz.f32", "f64", "f16", "f16x2", "bf16", "bf16x2"):
        rows += [row(f"neg.{type}", 1, operator.neg), row(f"abs.{type}", 1, abs)]
        rows += [row(f"{f.__name__}.{type}", 2, partial(extreme, f, False)) for f in (min, max)]
    rows += [row(f"{f.__name__}.NaN.f32", 2, partial(extreme, f, True)) for f in (min, max)]
    for type in ("f32", "f64"):
        rows.append(
            Row(
                f"copysign.{type}",
                f"{type} " * 3,
                lambda a, b: math.copysign(b, a) if a == a else None,
            )
        )
    rows.append(Row("cvt.rn.f16x2.f32", "f16x2 f32 f32", lambda a, b: (b, a)))
    assert mismatches(rows, AMPERE) == []


def compare(name, a, b):
    if a != a or b != b:
        return name.endswith("u") or name == "nan"
    return name == "num" or (name != "nan" and getattr(operator, name[:2])(a, b))


def test_comparisons_are_ordered_or_unordered():
    names = [name + u for name in ("eq", "ne", "lt", "le", "gt", "ge") for u in ("", "u")]
    forms = itertools.product([*names, "num", "nan"], ["f16", "f32", "f64"])
    rows = [Row(f"setp.{name}.{t}", f"pred {t} {t}", partial(compare, name)) for name, t in forms]
    flush = TYPES["f32"].flush
    rows += [
        Row("setp.lt.ftz.f32", "pred f32 f32", lambda a, b: flush(a) < flush(b)),
        Row("set.lt.s32.f64", "s32 f64 f64", lambda a, b: -(a < b)),
        Row("set.lt.f16.f16", "f16 f16 f16", lambda a, b: float(a < b)),
        Row("set.lt.f16x2.f16x2", "f16x2 " * 3, lambda a, b: (a[0] < b[0], a[1] < b[1])),
        Row(
            "set.lt.u32.f16x2",
            "u32 f16x2 f16x2",
            lambda a, b: 0xFFFF * ((a[0] < b[0]) | (a[1] < b[1]) << 16),
        ),
        Row(".reg .pred p; setp.lt.f16x2 p|d, a, b;", "pred f16x2 f16x2", lambda a, b: a[1] < b[1]),
    ]
    for t in ("f32", "f64"):
        tests = {
            "finite": math.isfinite,
            "infinite": math.isinf,
            "notanumber": math.isnan,
            "number": lambda a: a == a,
            "normal": lambda a, t=t: math.isfinite(a) and TYPES[t].flush(a) == a,
            "subnormal": lambda a, t=t: math.isfinite(a) and TYPES[t].flush(a) != a,
        }
        rows += [Row(f"testp.{name}.{t}", f"pred {t}", holds) for name, holds in tests.items()]
    assert mismatches(rows) == []


def conversion(spelling):
    _, *words, to, source = spelling.split(".")
    mode = next((word for word in words if word[:2] in MODES), "rn")

    def reference(a):
        a = TYPES[source].flush(a) if "ftz" in words and source == "f32" else a
        if to in INTEGERS and a != a:
            return 1 << TYPES[to].bits - 1 if "64" in to + source else 0
        if to in INTEGERS:
            return TO_INTEGER[mode[:2]](TYPES[to].clamp(a))
        if mode.endswith("i") and math.isfinite(a):
            a = math.copysign(TO_INTEGER[mode[:2]](a), a)
        kept = [word for word in words if word != "ftz" or to == "f32"]
        if "relu" in words and a <= 0:
            return None if TYPES[to].round(a) == 0 else 0.0
        return finish(kept, TYPES[to], TYPES[to].round(a, mode[:2]))

    return Row(spelling, f"{to} {source}", reference)


@pytest.mark.parametrize("type", ["f16", "f32", "f64"])
def test_conversions_with_integers_round_and_saturate(type):
    spellings = [f"cvt.{mode}i.{other}.{type}" for mode in MODES for other in [*INTEGERS, type]]
    spellings += [f"cvt.{mode}.{type}.{other}" for mode in MODES for other in INTEGERS]
    assert mismatches(map(conversion, spellings)) == []


def test_conversions_between_floats_round_once_and_flush_only_single_precision():
    narrowing = ["f32.f64", "f16.f64", "f16.f32", "ftz.f32.f64", "ftz.f16.f32", "sat.f32.f64"]
    spellings = [f"{mode}.{types}" for mode in MODES for types in narrowing]
    spellings += ["f64.f32", "f64.f16", "f32.f16", "ftz.f64.f32", "ftz.f32.f16", "ftz.f32.f32"]
    spellings += ["sat.f32.f32", "sat.f64.f64", "rn.sat.f32.s32", "rpi.ftz.s32.f32"]
    assert mismatches(conversion(f"cvt.{spelling}") for spelling in spellings) == []


def test_approximations_are_computed_to_full_precision():
    def in_double(function):
        return np.errstate(all="ignore")(lambda *values: float(function(*map(np.float64, values))))

    functions = {"sin": np.sin, "cos": np.cos, "ex2": np.exp2, "lg2": np.log2, "tanh": np.tanh}
    functions |= {"sqrt": np.sqrt, "rcp": np.reciprocal, "rsqrt": lambda a: 1 / np.sqrt(a)}
    rows = [row(f"{name}.approx.f32", 1, in_double(f)) for name, f in functions.items()]
    rows += [row(f"div.{kind}.f32", 2, in_double(np.divide)) for kind in ("approx", "full")]
    others = ["ex2.approx.ftz.f32", "ex2.approx.f16x2", "tanh.approx.f16", "rsqrt.approx.f64"]
    rows += [row(spelling, 1, in_double(functions[spelling.split(".")[0]])) for spelling in others]
    assert mismatches(rows) == []

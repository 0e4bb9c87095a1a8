"""Seeded random programs, against NumPy and against each other."""

import operator
import random

import numpy as np
import pytest
from builds import agreed, both_builds
from exact import TYPES

C_NAMES = {"i1": "int8_t", "u2": "uint16_t", "i4": "int32_t", "u4": "uint32_t", "i8": "int64_t"}
C_NAMES |= {"u8": "uint64_t", "f4": "float", "f8": "double"}
COUNT = 20  # expressions in a kernel
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def integer_operations(dtype):
    """Each is spelled so that C++ defines it for all operands."""
    wide = "(uint64_t)" if dtype.itemsize == 8 else "(uint32_t)"
    mask, wrapping = 8 * dtype.itemsize - 1, {"&": operator.and_, "^": operator.xor, **ARITHMETIC}
    return {f"{wide}{{}} {sign} {{}}": f for sign, f in wrapping.items()} | {
        "{} | ~{}": lambda a, b: a | ~b,
        f"{wide}{{}} << ({{}} & {mask})": lambda a, b: a << (b & mask),
        f"{{}} >> ({{}} & {mask})": lambda a, b: a >> (b & mask),
        "{} / (({} & 63) + 1)": lambda a, b: (a - np.fmod(a, (b & 63) + 1)) // ((b & 63) + 1),
        "{} % 7 ^ {}": lambda a, b: np.fmod(a, 7) ^ b,
        "(int8_t){} < (int16_t){}": lambda a, b: a.astype("i1") < b.astype("i2"),
    }


FLOAT_OPERATIONS = {f"{{}} {sign} {{}}": f for sign, f in ARITHMETIC.items()} | {
    "{} / {}": operator.truediv,
    "sqrt(fabs({})) - floor({})": lambda a, b: np.sqrt(abs(a)) - np.floor(b),
    "(float){} * (double)-{}": lambda a, b: a.astype("f4") * -b.astype("f8"),
}


def expression(rng, inputs, depth):
    """Its text and its values."""
    dtype = inputs.dtype
    if depth == 0:
        if rng.random() < 0.2:
            number = rng.randrange(1, 100)
            return f"T({number})", np.full_like(inputs[0], number)
        index = rng.randrange(len(inputs))
        return "abc"[index], inputs[index]
    (x, xs), (y, ys) = (expression(rng, inputs, rng.randrange(depth)) for _ in range(2))
    if rng.random() < 0.15:
        return f"({x} < {y} ? b : {y})", np.where(xs < ys, inputs[1], ys)
    operations = FLOAT_OPERATIONS if dtype.kind == "f" else integer_operations(dtype)
    form, compute = rng.choice(list(operations.items()))
    return f"(T)({form.format(f'({x})', f'({y})')})", compute(xs, ys).astype(dtype)


@pytest.mark.parametrize("dtype", C_NAMES)
@np.errstate(all="ignore")
def test_random_expressions_match_numpy(dtype):
    rng, size = random.Random(dtype), int(dtype[1])
    type = TYPES[f"{dtype[0].replace('i', 's')}{8 * size}"]
    patterns = [rng.choice([*type.edges(), *[type.draw(rng)] * 30]) for _ in range(3 * 64)]
    inputs = np.array(patterns, f"u{size}").view(dtype).reshape(3, 64)
    texts, expected = zip(*(expression(rng, inputs, 5) for _ in range(COUNT)), strict=True)
    source = f"""using T = {C_NAMES[dtype]};
    __global__ void k(const T* in, T* out) {{
        int t = threadIdx.x;
        T a = in[t], b = in[64 + t], c = in[128 + t];
        {" ".join(f"out[{64 * n} + t] = {text};" for n, text in enumerate(texts))}
    }}"""
    empty = np.zeros((COUNT, 64), dtype)
    for out in both_builds(source, inputs, empty, block=64, options=["--fmad=false"]):
        for text, got, values in zip(texts, out, expected, strict=True):
            np.testing.assert_array_equal(got, values, text)


def value(rng):
    a, b = (rng.choice(["a", "b", "c", "own[a % 5]", str(rng.randrange(40))]) for _ in range(2))
    return rng.choice([f"({a} + {b})", f"({a} * 33u ^ {b})", f"({a} >> 3)", f"mix({a}, {b})", a])


def statements(rng, depth, is_uniform, in_loop=False):
    return " ".join(statement(rng, depth, is_uniform, in_loop) for _ in range(rng.randint(2, 3)))


def statement(rng, depth, is_uniform, in_loop):
    """Threads share data only where `is_uniform` says that all of them get there."""
    x, y, name, i = value(rng), value(rng), rng.choice("abc"), f"i{depth}"

    def inner(is_uniform=False, in_loop=in_loop):
        return f"{{ {statements(rng, depth - 1, is_uniform, in_loop)} }}"

    plain = [f"{name} += {x};", f"own[{x} % 5] ^= {y};", f"swap(a, {name});"]
    if in_loop:
        plain.append(f"if ({x} % 5 == 0) {rng.choice(['break', 'continue'])};")
    if is_uniform:
        plain.append(f"{name} += __shfl_sync(~0u, {x}, {y}) ^ __ballot_sync(~0u, a & 1);")
        plain.append(f"s[t] = {x}; __syncthreads(); {name} ^= s[{y} % 64]; __syncthreads();")
    nested = [
        lambda: f"if ({x} & 1 || {y} % 3 == 0) {inner()} else {inner()}",
        lambda: f"for (int {i} = {x} % 4; {i} > 0; {i}--) {inner(in_loop=True)}",
        lambda: f"for (int {i} = 0; {i} < blockIdx.x + 2; {i}++) {inner(is_uniform, False)}",
        lambda: f"switch ({x} % 4) {{ case 0: {inner()} case 2: b++; break; default: {inner()} }}",
    ]
    return rng.choice(nested)() if depth and rng.random() < 0.6 else rng.choice(plain)


@pytest.mark.parametrize("seed", range(2, 5))
def test_both_builds_agree_on_random_race_free_kernels(seed):
    rng = random.Random(seed)
    source = f"""using std::swap;
    __device__ unsigned mix(unsigned x, unsigned y) {{ return x % 4 ? mix(x / 4, y + x) * 3 : y; }}
    __global__ void k(unsigned* data) {{
        __shared__ unsigned s[64];
        unsigned t = threadIdx.x, *mine = data + 64 * blockIdx.x + t;
        unsigned a = *mine, b = t, c = blockIdx.x, own[5] = {{1, 2, a}};
        {statements(rng, 3, True)} {statements(rng, 1, True)}
        *mine = a + 3 * b + 5 * c + own[0] + own[1] + own[2] + own[3] + own[4];
    }}"""
    data = np.random.default_rng(seed).integers(0, 2**32, 128, "u4")
    assert len(set(agreed(source, data, grid=2, block=64))) > 1

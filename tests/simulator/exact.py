"""PTX's types in exact arithmetic, and a way to check many instructions in one kernel."""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

import course

THREADS = 160
TO_INTEGER = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}


@dataclass(frozen=True)
class Int:
    bits: int
    is_signed: bool = False

    @property
    def low(self):
        return -(1 << self.bits - 1) * self.is_signed

    @property
    def high(self):
        return self.low + (1 << self.bits) - 1

    def decode(self, pattern):
        return (pattern - self.low) % (1 << self.bits) + self.low

    def encode(self, value):
        return int(value) % (1 << self.bits)

    def clamp(self, value):
        return min(max(value, self.low), self.high)

    def edges(self):
        top = 1 << self.bits - 1
        return [self.encode(v) for v in (0, 1, -1, 2, top, top - 1, top + 1, -7, self.bits)]

    def draw(self, rng):
        size = rng.getrandbits(rng.choice([self.bits, rng.randint(1, self.bits)]))
        return self.encode(size * rng.choice([1, -1]))


@dataclass(frozen=True)
class Distance(Int):
    """A shift or a length: mostly small."""

    def draw(self, rng):
        return rng.randrange(70) + rng.choice([0, 0, 0, 0, 256])


@dataclass(frozen=True)
class Float:
    """Its values are Python's floats, which hold all of them exactly."""

    bits: int
    fraction_bits: int

    @property
    def bias(self):
        return (1 << self.bits - self.fraction_bits - 2) - 1

    @property
    def infinity(self):
        return 2 * self.bias + 1 << self.fraction_bits

    def decode(self, pattern):
        sign, size = divmod(pattern % (1 << self.bits), 1 << self.bits - 1)
        if size >= self.infinity:
            return math.nan if size > self.infinity else (-1) ** sign * math.inf
        exponent = max(size >> self.fraction_bits, 1)
        digits = size - (exponent - 1 << self.fraction_bits)
        return math.ldexp(digits, exponent - self.bias - self.fraction_bits) * (-1) ** sign

    def encode(self, value, mode="rn"):
        """Rounds a float, an int or a Fraction, once."""
        if value != value:
            return self.infinity + 1
        sign = (value < 0 if value else math.copysign(1, value) < 0) << self.bits - 1
        if abs(value) == math.inf or not value:
            return sign | self.infinity * bool(value)
        value = Fraction(value)
        exponent = value.numerator.bit_length() - value.denominator.bit_length()
        exponent = max(exponent - (abs(value) < Fraction(2) ** exponent), 1 - self.bias)
        digits = abs(TO_INTEGER[mode](value * Fraction(2) ** (self.fraction_bits - exponent)))
        size = digits + (exponent + self.bias - 1 << self.fraction_bits)
        return sign | min(size, self.infinity - (mode in ("rz", "rp" if sign else "rm")))

    def round(self, value, mode="rn"):
        return self.decode(self.encode(value, mode))

    def flush(self, value):
        return value * 0.0 if abs(value) < 2.0 ** (1 - self.bias) else value

    def edges(self):
        sign, one, top = 1 << self.bits - 1, self.bias << self.fraction_bits, self.infinity
        normal = 1 << self.fraction_bits
        return [
            0,
            sign,
            one,
            sign | one + 1,
            1,
            sign | normal - 1,
            top - 1,
            top,
            sign | top,
            sign - 1,
        ]

    def draw(self, rng):
        """Few digits make ties; exponents near 0, and at the ends of the integers, do the rest."""
        dropped = rng.choice([0, rng.randint(0, self.fraction_bits)])
        fraction = rng.getrandbits(self.fraction_bits) >> dropped << dropped
        near = [
            rng.randint(-3, 3),
            rng.randint(-26, 17),
            rng.choice([7, 8, 15, 16, 31, 32, 63, 64]),
        ]
        exponent = rng.choice([*near, rng.randint(-self.bias, self.bias), -self.bias])
        exponent = min(max(exponent + self.bias, 0), 2 * self.bias)
        return rng.getrandbits(1) << self.bits - 1 | exponent << self.fraction_bits | fraction


@dataclass(frozen=True)
class Pair:
    """Two halves in a word, the low one first."""

    half: Float
    bits = 32

    def decode(self, pattern):
        return self.half.decode(pattern), self.half.decode(pattern >> 16)

    def encode(self, values):
        return self.half.encode(values[0]) | self.half.encode(values[1]) << 16

    def edges(self):
        return [
            a | b << 16 for a, b in zip(self.half.edges(), self.half.edges()[::-1], strict=True)
        ]

    def draw(self, rng):
        return self.half.draw(rng) | self.half.draw(rng) << 16


TYPES = {f"{kind}{bits}": Int(bits, kind == "s") for kind in "bus" for bits in (8, 16, 32, 64)}
TYPES |= {"f16": Float(16, 10), "bf16": Float(16, 7), "f32": Float(32, 23), "f64": Float(64, 52)}
TYPES |= {"f16x2": Pair(TYPES["f16"]), "bf16x2": Pair(TYPES["bf16"])}
TYPES |= {"pred": Int(1), "distance": Distance(32)}


@dataclass
class Row:
    """`text` is an instruction's spelling, or whole statements that make `d` of `a`, `b`, `c`, `e`.

    `types` names the result's type and then the operands'. Where `reference` gives None, PTX
    leaves the result open. `also` are operands to try beside the edge cases and the random ones.
    """

    text: str
    types: str
    reference: Callable
    also: tuple = ()

    def __post_init__(self):
        self.result, *self.operands = (TYPES[name] for name in self.types.split())

    def inputs(self):
        rng = random.Random(self.text)
        edges = list(itertools.product(*(type.edges() for type in self.operands)))
        cases = [[t.encode(v) for t, v in zip(self.operands, c, strict=True)] for c in self.also]
        cases += rng.sample(edges, min(len(edges), 100))
        return cases + [[t.draw(rng) for t in self.operands] for _ in range(THREADS - len(cases))]

    def statements(self):
        names = "abce"[: len(self.operands)]
        lines = []
        for number, (name, type) in enumerate(
            zip("d" + names, (self.result, *self.operands), strict=True)
        ):
            bits = max(type.bits, 16)
            lines.append(f".reg .{'pred' if type.bits == 1 else f'b{bits}'} {name};")
            if number and type.bits == 1:
                lines.append(f"setp.ne.u64 {name}, %{number}, 0;")
            elif number:
                lines.append(f"cvt.u{bits}.u64 {name}, %{number};")
        lines.append(self.text if ";" in self.text else f"{self.text} d, {', '.join(names)};")
        bits = self.result.bits
        lines.append("selp.u64 %0, 1, 0, d;" if bits == 1 else f"cvt.u64.u{bits} %0, d;")
        return " ".join(lines)

    def first_mismatch(self, cases, patterns):
        for case, pattern in zip(cases, patterns, strict=True):
            values = [type.decode(p) for type, p in zip(self.operands, case, strict=True)]
            if (expected := self.reference(*values)) is not None:
                got, expected = map(self.result.decode, (pattern, self.result.encode(expected)))
                if repr(got) != repr(expected):  # -0.0 is not 0.0, and NaN is NaN
                    return f"{self.text} {values} gives {got}, not {expected}"
        return None


def mismatches(rows, options=()):
    """Runs the rows as inline PTX. Describes the first wrong result of each."""
    rows = list(rows)
    cases = [row.inputs() for row in rows]
    inputs, outputs = np.zeros((len(rows), 4, THREADS), "u8"), np.zeros((len(rows), THREADS), "u8")
    lines = []
    for number, row in enumerate(rows):
        count = len(row.operands)
        inputs[number, :count] = np.array(cases[number], "u8").T
        reads = ", ".join(f'"l"(x[{(4 * number + i) * THREADS}])' for i in range(count))
        lines.append(f'asm("{{ {row.statements()} }}" : "=l"(y[{number * THREADS}]) : {reads});')
    body = "\n".join(lines)
    source = f"""__global__ void k(const uint64_t* x, uint64_t* y) {{
        x += threadIdx.x, y += threadIdx.x;
        {body}
    }}"""
    course.RawKernel(source, "k", options)(1, THREADS, (inputs, outputs))
    found = map(Row.first_mismatch, rows, cases, outputs.tolist())
    return [mismatch for mismatch in found if mismatch]

"""Integer and bit instructions against Python's integers."""

import itertools
import operator
from functools import partial

from exact import TYPES, Row, mismatches

NUMBERS = ["u16", "s16", "u32", "s32", "u64", "s64"]
WORDS = ["b16", "b32", "b64"]
S32 = TYPES["s32"]
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


def alike(spelling, type, count, reference):
    return Row(f"{spelling}.{type}", " ".join([type] * (count + 1)), reference)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def arithmetic(type):
    bits = TYPES[type].bits
    two = {"add": operator.add, "sub": operator.sub, "mul.lo": operator.mul, "min": min, "max": max}
    two["mul.hi"] = lambda a, b: a * b >> bits
    two["div"] = lambda a, b: quotient(a, b) if b else None
    two["rem"] = lambda a, b: a - b * quotient(a, b) if b else None
    yield from (alike(spelling, type, 2, reference) for spelling, reference in two.items())
    yield alike("mad.lo", type, 3, lambda a, b, c: a * b + c)
    yield alike("mad.hi", type, 3, lambda a, b, c: (a * b >> bits) + c)
    yield alike("sad", type, 3, lambda a, b, c: abs(a - b) + c)
    if type[0] == "s":
        yield alike("neg", type, 1, operator.neg)
        yield alike("abs", type, 1, abs)
    if bits < 64:
        wide = f"{type[0]}{2 * bits}"
        yield Row(f"mul.wide.{type}", f"{wide} {type} {type}", operator.mul)
        yield Row(f"mad.wide.{type}", f"{wide} {type} {type} {wide}", lambda a, b, c: a * b + c)


def test_arithmetic_is_exact_in_every_type():
    assert mismatches(row for type in NUMBERS for row in arithmetic(type)) == []


def parts(word, bits, type):
    return [TYPES[f"{type[0]}{bits}"].decode(word >> shift) for shift in range(0, 32, bits)]


def dot(xs, ys):
    return sum(map(operator.mul, xs, ys))


def product24(type, a, b):
    a, b = (TYPES[type].decode(x << 8) >> 8 for x in (a, b))
    return a * b


def narrow_products(type):
    yield alike("mul24.lo", type, 2, partial(product24, type))
    yield alike("mul24.hi", type, 2, lambda a, b: product24(type, a, b) >> 16)
    yield alike("mad24.lo", type, 3, lambda a, b, c: product24(type, a, b) + c)
    yield alike("mad24.hi", type, 3, lambda a, b, c: (product24(type, a, b) >> 16) + c)


def dot_products(s, t):
    for spelling, bits, first in (("dp4a", 8, 0), ("dp2a.lo", 16, 0), ("dp2a.hi", 16, 2)):

        def reference(a, b, c, bits=bits, first=first):
            return c + dot(parts(a, bits, s), parts(b, 8, t)[first:])

        yield Row(f"{spelling}.{s}.{t}", "b32 b32 b32 b32", reference)


def test_saturating_narrow_and_dot_products_are_exact():
    rows = [
        alike("add.sat", "s32", 2, lambda a, b: S32.clamp(a + b)),
        alike("sub.sat", "s32", 2, lambda a, b: S32.clamp(a - b)),
        alike("mad.hi.sat", "s32", 3, lambda a, b, c: S32.clamp((a * b >> 32) + c)),
        *narrow_products("u32"),
        *narrow_products("s32"),
    ]
    for types in itertools.product(["u32", "s32"], repeat=2):
        rows += dot_products(*types)
    assert mismatches(rows) == []


def carry_chains(type):
    bits, wrap = TYPES[type].bits, TYPES[type].encode
    chains = {
        "add.cc.T d, a, b; addc.T d, c, e;": lambda a, b, c, e: c + e + (wrap(a) + wrap(b) >> bits),
        "sub.cc.T d, a, b; subc.T d, c, e;": lambda a, b, c, e: c - e - (wrap(a) < wrap(b)),
        "add.cc.T d, a, b; addc.cc.T d, c, e; addc.T d, 0, 0;": lambda a, b, c, e: (
            wrap(c) + wrap(e) + (wrap(a) + wrap(b) >> bits) >> bits
        ),
        "sub.cc.T d, a, b; subc.cc.T d, c, e; subc.T d, 0, 0;": lambda a, b, c, e: (
            -((wrap(c), wrap(a)) < (wrap(e), wrap(b)))
        ),
        "mad.lo.cc.T d, a, b, c; madc.hi.T d, a, b, e;": lambda a, b, c, e: (
            (a * b + wrap(c) >> bits) + e
        ),
    }
    return [Row(text.replace("T", type), f"{type} " * 5, f) for text, f in chains.items()]


def test_carries_and_borrows_pass_along_a_chain():
    assert mismatches(row for type in NUMBERS[2:] for row in carry_chains(type)) == []


def test_comparisons_and_selections_follow_signedness():
    rows = []
    for type in NUMBERS:
        unsigned = {"lo": operator.lt, "ls": operator.le, "hi": operator.gt, "hs": operator.ge}
        for name, holds in (RELATIONS | unsigned if type == "u32" else RELATIONS).items():
            rows.append(Row(f"setp.{name}.{type}", f"pred {type} {type}", holds))
        rows.append(Row(f"selp.{type}", f"{type} " * 3 + "pred", lambda a, b, c: a if c else b))
    for name, join in LOGIC.items():
        rows += [
            Row(f"setp.lt.{name}.s32", "pred s32 s32 pred", lambda a, b, c, f=join: f(a < b, c)),
            Row(
                f".reg .pred p; setp.lt.{name}.s32 p|d, a, b, !c;",
                "pred s32 s32 pred",
                lambda a, b, c, f=join: f(a >= b, not c),
            ),
        ]
    rows += [
        Row("set.lt.u32.s64", "u32 s64 s64", lambda a, b: -(a < b)),
        Row("set.ge.f32.u16", "f32 u16 u16", lambda a, b: float(a >= b)),
        Row("slct.u64.s32", "u64 u64 u64 s32", lambda a, b, c: a if c >= 0 else b),
        Row("slct.u16.f32", "u16 u16 u16 f32", lambda a, b, c: a if c >= 0 else b),
    ]
    assert mismatches(rows) == []


def test_logic_and_shifts_take_any_distance():
    rows = [alike(name, t, 2, f) for name, f in LOGIC.items() for t in [*WORDS, "pred"]]
    rows += [alike("not", type, 1, operator.invert) for type in [*WORDS, "pred"]]
    rows += [alike("cnot", type, 1, operator.not_) for type in WORDS]
    rows += [Row(f"shl.{t}", f"{t} {t} distance", lambda a, n: a << min(n, 64)) for t in WORDS]
    rows += [Row(f"shr.{t}", f"{t} {t} distance", operator.rshift) for t in WORDS + NUMBERS]
    funnels = {
        "shf.l.wrap": lambda a, b, n: (b << 32 | a) << n % 32 >> 32,
        "shf.l.clamp": lambda a, b, n: (b << 32 | a) << min(n, 32) >> 32,
        "shf.r.wrap": lambda a, b, n: (b << 32 | a) >> n % 32,
        "shf.r.clamp": lambda a, b, n: (b << 32 | a) >> min(n, 32),
    }
    rows += [Row(f"{name}.b32", "b32 b32 b32 distance", f) for name, f in funnels.items()]
    rows += [
        Row("lop3.b32 d, a, b, c, 0xCA;", "b32 " * 4, lambda a, b, c: a & b | ~a & c),
        Row("lop3.b32 d, a, b, c, 0x1E;", "b32 " * 4, lambda a, b, c: a ^ (b | c)),
        Row("mov.b64 d, {a, b};", "b64 b32 b32", lambda a, b: b << 32 | a),
        Row(
            "mov.b64 d, {a, b, b, a};",
            "b64 b16 b16",
            lambda a, b: a * (2**48 + 1) + b * 0x100010000,
        ),
        Row("mov.b64 {_, d}, a;", "b32 b64", lambda a: a >> 32),
    ]
    assert mismatches(rows) == []


def extract(type, a, start, length):
    start, length = start % 256, length % 256
    field = a >> start & (1 << length) - 1
    return field - (field >> length - 1 << length) if type[0] == "s" and length else field


def insert(field, into, start, length):
    mask = (1 << length % 256) - 1 << start % 256
    return into & ~mask | field << start % 256 & mask


def highest(bits, as_shift, a):
    position = max(a, ~a).bit_length() - 1
    return bits - 1 - position if as_shift and position >= 0 else position


def permute(low, high, selectors):
    source = (high << 32 | low).to_bytes(8, "little")
    picks = [(source[selectors >> i & 7], selectors >> i & 8) for i in (0, 4, 8, 12)]
    return int.from_bytes([255 * (byte >> 7) if sign else byte for byte, sign in picks], "little")


def permute_by(rule, low, high, setting):
    return permute(low, high, sum(rule(i, setting % 4) << 4 * i for i in range(4)))


def nth_set(mask, base, offset):
    base, offset = base % 32, (offset & 15) - 8
    walk = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [position for position in walk if mask >> position & 1][max(abs(offset), 1) - 1 :]
    return found[0] if found else -1


def test_bit_fields_counts_and_permutations_are_exact():
    rows = []
    for t in NUMBERS[2:]:
        rows.append(Row(f"bfe.{t}", f"{t} {t} distance distance", partial(extract, t)))
        rows.append(Row(f"bfind.{t}", f"u32 {t}", partial(highest, TYPES[t].bits, False)))
        rows.append(Row(f"bfind.shiftamt.{t}", f"u32 {t}", partial(highest, TYPES[t].bits, True)))
    for t, bits in (("b32", 32), ("b64", 64)):
        rows += [
            Row(f"bfi.{t}", f"{t} {t} {t} distance distance", insert),
            Row(f"clz.{t}", f"u32 {t}", lambda a, n=bits: n - a.bit_length()),
            Row(f"popc.{t}", f"u32 {t}", int.bit_count),
            alike("brev", t, 1, lambda a, n=bits: int(f"{a:0{n}b}"[::-1], 2)),
        ]
    rules = {
        "f4e": lambda byte, setting: byte + setting,
        "b4e": lambda byte, setting: (setting - byte) % 8,
        "rc8": lambda byte, setting: setting,
        "ecl": max,
        "ecr": min,
        "rc16": lambda byte, setting: byte % 2 + setting % 2 * 2,
    }
    rows += [Row(f"prmt.b32.{m}", "b32 " * 4, partial(permute_by, f)) for m, f in rules.items()]
    search = "and.b32 b, b, 31; and.b32 c, c, 15; sub.s32 c, c, 8; fns.b32 d, a, b, c;"
    assert (
        mismatches([*rows, alike("prmt", "b32", 3, permute), Row(search, "b32 " * 4, nth_set)])
        == []
    )


def test_integers_convert_by_wrapping_or_saturating():
    rows = []
    for to, source in itertools.product(["u8", "s8", *NUMBERS], repeat=2):
        rows.append(Row(f"cvt.{to}.{source}", f"{to} {source}", int))
        if TYPES[source].low < TYPES[to].low or TYPES[source].high > TYPES[to].high:
            rows.append(Row(f"cvt.sat.{to}.{source}", f"{to} {source}", TYPES[to].clamp))
    rows.append(Row("cvt.s8.u32", "s32 u32", TYPES["s8"].decode))  # fills a wider register
    assert mismatches(rows) == []


def test_division_by_zero_and_overflow_do_not_trap_the_host():
    rows = [alike("div", t, 2, lambda a, b: quotient(a, b) if b else -1) for t in NUMBERS]
    rows += [Row(f"rem.{t} d, a, 0;", f"{t} {t}", lambda a: -1) for t in NUMBERS]
    rows += [Row(f"div.{t} d, a, -1;", f"{t} {t}", operator.neg) for t in NUMBERS[1::2]]
    assert mismatches(rows) == []

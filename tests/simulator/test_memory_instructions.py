"""Loads, stores and atomics, in every type and state space."""

import itertools
import operator
import random

import numpy as np
import pytest
from builds import agreed
from exact import TYPES

C_TYPES = {"int": "s32", "unsigned": "u32", "long long": "s64", "unsigned long long": "u64"}
C_TYPES |= {"unsigned short": "u16", "float": "f32", "double": "f64"}
WORDS = ["int", "unsigned", "unsigned long long"]
ATOMICS = {
    "Add": ([*WORDS, "float", "double"], operator.add),
    "Sub": (WORDS[:2], operator.sub),
    "Exch": ([*WORDS, "float"], lambda old, a: a),
    "Min": ([*WORDS, "long long"], min),
    "Max": ([*WORDS, "long long"], max),
    "And": (WORDS, operator.and_),
    "Or": (WORDS, operator.or_),
    "Xor": (WORDS, operator.xor),
    "Inc": (["unsigned"], lambda old, top: 0 if old >= top else old + 1),
    "Dec": (["unsigned"], lambda old, top: top if old == 0 or old > top else old - 1),
    "CAS": ([*WORDS, "unsigned short"], lambda old, a: a if old == 1 else old),
}


@pytest.mark.parametrize(
    ("scope", "place"), [("", "out"), ("_block", "shared"), ("_system", "out")]
)
def test_every_atomic_returns_the_old_value_and_leaves_the_new(scope, place):
    cases = [(name, c) for name, (types, _) in ATOMICS.items() for c in types]
    cases = [(name, c) for name, c in cases if not (scope and c == "unsigned short")]
    lines = [
        f"TRY({n}, {c}, atomic{name}{scope}(p, {f'({c})1, ' * (name == 'CAS')}a))"
        for n, (name, c) in enumerate(cases)
    ]
    source = f"""
    #define TRY(n, T, call) {{ \\
        uint64_t *out = cells + 128 * n + threadIdx.x, *shared = kept + threadIdx.x; \\
        T *p = (T*){place}, a = *(T*)(out + 64); \\
        *shared = *out; *(T*)(out + 64) = call; *out = *{place}; }}
    __global__ void k(uint64_t* cells) {{
        __shared__ uint64_t kept[64];
        {" ".join(lines)}
    }}"""
    rng, cells = random.Random(0), np.zeros((len(cases), 2, 64), "u8")
    for row, (_, c) in zip(cells, cases, strict=True):
        type = TYPES[C_TYPES[c]]
        if c in ("float", "double"):
            row.flat = [type.encode(rng.uniform(-9, 9)) for _ in range(128)]
        else:
            row.flat = [rng.choice([0, 1, *type.edges(), type.draw(rng)]) for _ in range(128)]
    after = agreed(source, cells, block=64).tolist()
    for (name, c), (olds, operands), got in zip(cases, cells.tolist(), after, strict=True):
        type = TYPES[C_TYPES[c]]
        news = map(ATOMICS[name][1], map(type.decode, olds), map(type.decode, operands))
        assert got == [[*map(type.encode, news)], olds], (name, c)


def test_contended_atomics_lose_no_update():
    source = """
    #include <cuda_fp16.h>
    __device__ __half half_sum;
    __device__ __half2 pair_sum;
    __global__ void k(int* out) {
        int ticket = atomicAdd(out, 1);
        out[6 + ticket] = 1;
        asm volatile("red.global.max.s32 [%0], %1;"
                     :: "l"(__cvta_generic_to_global(out + 1)), "r"(ticket));
        atomicMax(out + 2, (int)atomicAdd(&half_sum, __half(1)));
        atomicMax(out + 3, (int)atomicAdd(&pair_sum, __half2(1, 2)).y);
        for (int guess = 0; atomicCAS(out + 4, guess, guess + 3) != guess;) guess += 3;
        atomicInc((unsigned*)out + 5, 99);
    }"""
    out = agreed(source, np.zeros(6 + 120, "i4"), grid=3, block=40)
    assert out.tolist() == [120, 119, 119, 238, 360, 20] + [1] * 120


def test_every_width_and_vector_moves_through_every_space():
    sizes = {"char": 1, "ushort": 2, "int": 4, "long long": 8, "float": 4, "double": 8}
    sizes |= {"char2": 2, "uchar4": 4, "short2": 4, "short4": 8, "int2": 8, "uint4": 16}
    sizes |= {"float2": 8, "float4": 16, "double2": 16, "longlong2": 16}
    loads = itertools.cycle(["*", "__ldg", "__ldca", "__ldcg", "__ldcs", "__ldlu", "__ldcv"])
    stores = itertools.cycle(["put", "__stwb", "__stcg", "__stcs", "__stwt"])
    sizes = {("unsigned short" if name == "ushort" else name): n for name, n in sizes.items()}
    lines = [
        f"{next(stores)}(({c}*)(out + {32 * n} + t), relay({next(loads)}((const {c}*)(in + t))));"
        for n, c in enumerate(sizes)
    ]
    source = f"""
    template <class T> __device__ void put(T* to, T value) {{ *to = value; }}
    template <class T> __device__ T relay(T value) {{
        __shared__ T shared[32];
        T local[3] = {{}};
        local[threadIdx.x % 3] = value;
        shared[threadIdx.x] = local[(threadIdx.x + blockDim.x + 1) % 3];
        __syncwarp();
        return shared[threadIdx.x ^ 1];
    }}
    __global__ void k(const uint4* in, uint4* out) {{
        int t = threadIdx.x;
        {" ".join(lines)}
    }}"""
    data = np.random.default_rng(0).integers(0, 256, (32, 16), "u1")
    expected = [data[np.arange(32) ^ 1] * (np.arange(16) < size) for size in sizes.values()]
    out = agreed(source, data.view("u4"), np.zeros((len(sizes), 32, 4), "u4"))
    np.testing.assert_array_equal(out.view("u1"), expected)


def test_narrow_loads_extend_by_their_sign():
    source = """__global__ void k(const char* in, long long* out) {
        out[0] = *(const signed char*)in, out[1] = *(const unsigned char*)in;
        out[2] = *(const short*)in, out[3] = *(const unsigned short*)in;
        out[4] = *(const volatile int*)in, out[5] = *(const unsigned*)in;
    }"""
    out = agreed(source, np.array([-2], "i4"), np.zeros(6, "i8"), block=1)
    assert out.tolist() == [-2, 2**8 - 2, -2, 2**16 - 2, -2, 2**32 - 2]


def test_a_generic_pointer_knows_its_space():
    source = """
    __constant__ int constant[2] = {5, 6};
    __device__ __noinline__ int probe(const int* p) {
        int space = __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p) + 8 * __isConstant(p);
        return 100 * p[1] + space;
    }
    __global__ void k(int* out) {
        __shared__ int shared[2];
        int local[2] = {1, 2};
        shared[1] = 3, out[1] = 4;
        const int* pointers[] = {out, shared, local, constant};
        for (int i = 0; i < 4; i++) out[2 + i] = probe(pointers[i]);
        unsigned narrow = __cvta_generic_to_shared(shared);
        asm volatile("ld.shared.u32 %0, [%1+4];" : "=r"(out[6]) : "r"(narrow) : "memory");
        out[7] = probe((int*)__cvta_shared_to_generic(narrow));
    }"""
    assert agreed(source, np.zeros(8, "i4"), block=1)[2:].tolist() == [401, 302, 204, 608, 3, 302]

"""What C++ lets a kernel do, in the debug build and in the optimised one."""

import math

import numpy as np
import pytest
from builds import agreed

T = range(40)  # a warp and a part


def results(definitions, expression, **launch):
    source = f"""{definitions}
    __global__ void k(int* out) {{
        int t = threadIdx.x;
        out[t] = {expression};
    }}"""
    return agreed(source, np.zeros(len(T), "i4"), block=len(T), **launch).tolist()


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def collatz(n):
    return 0 if n == 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)


PROGRAMS = {
    "recursion": (
        "__device__ int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }",
        "f(t % 11)",
        lambda t: fibonacci(t % 11),
    ),
    "mutual recursion": (
        """__device__ int odd(int n);
        __device__ int any(int n) { return n == 1 ? 0 : 1 + (n % 2 ? odd(n) : any(n / 2)); }
        __device__ __noinline__ int odd(int n) { return any(3 * n + 1); }""",
        "any(t % 12 + 1)",
        lambda t: collatz(t % 12 + 1),
    ),
    "recursion with local arrays": (
        """__device__ int f(int n, int* above) {
            int own[3] = {n, 2 * n, 3 * n};
            int below = n ? f(n - 1, own) : 0;
            above[n % 3] += 100;
            return below + own[0] + own[1] + own[2];
        }
        __device__ int start(int n) { int top[3] = {}; return f(n, top); }""",
        "start(t % 7)",
        lambda t: sum(6 * n + 100 for n in range(1, t % 7 + 1)),
    ),
    "recursion with barriers": (
        """__device__ int fold(int* s, int n) {
            __syncthreads();
            if (n == 1) return s[0];
            if (threadIdx.x < n / 2) s[threadIdx.x] += s[threadIdx.x + (n + 1) / 2];
            int sum = fold(s, (n + 1) / 2);
            __syncthreads();
            return sum + 1;
        }
        __device__ int start(int t) { __shared__ int s[40]; s[t] = t; return fold(s, 40); }""",
        "start(t)",
        lambda t: sum(T) + 6,
    ),
    "recursion that returns structs": (
        """struct P { char tag; long long a; short b[3]; };
        __device__ P f(P p, int n) {
            if (!n) return p;
            P q = f({char(p.tag + 1), p.a * 2, {p.b[1], p.b[2], p.b[0]}}, n - 1);
            return {q.tag, q.a + p.b[0], {q.b[0], q.b[1], q.b[2]}};
        }
        __device__ int sum(P p) { return p.tag + p.a + 1000 * p.b[0]; }""",
        "sum(f({0, 1, {0, 1, 2}}, t % 5))",
        lambda t: t % 5 + 2 ** (t % 5) + sum(i % 3 for i in range(t % 5)) + 1000 * (t % 5 % 3),
    ),
    "function pointers": (
        """typedef int (*Op)(int);
        __device__ int twice(int x) { return 2 * x; }
        __device__ int square(int x) { return x * x; }
        __device__ float other(float x) { return -x; }
        __device__ int both(int x);
        __device__ Op table[] = {twice, square, both};
        __device__ float (*unlike)(float) = other;
        __device__ int both(int x) { return table[0](x) + table[1](x); }""",
        "table[t % 3](t) + unlike(t)",
        lambda t: [2 * t, t * t, 2 * t + t * t][t % 3] - t,
    ),
    "virtual functions": (
        """struct Named { int id = 7; __device__ virtual int name() { return id; } };
        struct Shape { __device__ virtual int area() const = 0; __device__ virtual ~Shape() {} };
        struct Square : Named, Shape {
            int side;
            __device__ Square(int side) : side(side) {}
            __device__ int area() const override { return side * side + id; }
        };
        struct Line : Shape { __device__ int area() const override { return -1; } };
        __device__ __noinline__ int measure(const Shape& shape) { return shape.area(); }
        __device__ int f(int t) { Square a(t); Line b; return measure(t % 2 ? (Shape&)a : b); }""",
        "f(t)",
        lambda t: t * t + 7 if t % 2 else -1,
    ),
    "structs of odd sizes": (
        """template <int N> struct Bytes { signed char b[N]; };
        template <int N> __device__ __noinline__ Bytes<N> make(int t) {
            Bytes<N> made;
            for (int i = 0; i < N; i++) made.b[i] = i - t;
            return made;
        }
        template <int N> __device__ __noinline__ int pick(Bytes<N> s, int t) { return s.b[t % N]; }
        template <int... N> __device__ int f(int t) { return (pick(make<N>(t), t) + ...); }""",
        "f<1, 3, 7, 13, 150>(t)",
        lambda t: sum(t % n - t for n in (1, 3, 7, 13, 150)),
    ),
    "nested structs, unions and bit-fields": (
        """struct Empty {};
        struct Inner { bool flag; double weight; };
        struct Outer {
            short id;
            Inner inner[2];
            float3 v;
            union { int word; char bytes[4]; };
            int low : 3, high : 9;
        };
        __device__ __noinline__ void bump(Inner* inner) { inner->weight += 0.5; }
        __device__ __noinline__ Outer change(Empty, Outer o, int t) {
            bump(&o.inner[t % 2]), o.bytes[1] = 1, o.high = -t;
            return o;
        }
        __device__ int f(int t) {
            Outer a = {-3, {{true, 1}, {false, 2}}, {1, 2, 3}, {5}, -2, 0}, b = change({}, a, t);
            return b.id + 2 * b.inner[1].weight + b.v.z + b.word + b.low + b.high
                + a.inner[1].weight;
        }""",
        "f(t)",
        lambda t: -3 + 4 + t % 2 + 3 + 261 - 2 - t + 2,
    ),
    "small and addressed parameters": (
        """__device__ __noinline__ void grow(short* s) { *s *= 3; }
        __device__ __noinline__ signed char f(signed char c, short s, bool b) {
            grow(&s);
            return b ? c : s;
        }""",
        "f(-t, -t, t % 2)",
        lambda t: -t if t % 2 else -3 * t,
    ),
    "switch": (
        "__device__ int f(int t) { int r = 0; switch (t) {"
        + "".join(f"case {n}: r += t * {n} % 7; {'break;' * (n % 3 > 0)}" for n in range(2, 30))
        + "default: r = -1; } return r; }",
        "f(t)",
        lambda t: t * t % 7 + (t % 3 == 0) * (t * (t + 1) % 7) if 2 <= t < 30 else -1,
    ),
    "goto into a loop": (
        """__device__ int f(int t) {
            int r = 0;
            if (t % 2) goto inside;
            while (t > 0) { r += 10; inside: r++, t -= 3; }
            return r;
        }""",
        "f(t)",
        lambda t: 11 * math.ceil(t / 3) - 10 * (t % 2),
    ),
    "lambdas and templates": (
        """template <int N, class F> __device__ void repeat(F f) {
            if constexpr (N) repeat<N - 1>(f), f(N);
        }
        __device__ int f(int t) {
            int sum = 0;
            repeat<4>([&sum, t](auto n) { sum += n * t; });
            return sum;
        }""",
        "f(t)",
        lambda t: 10 * t,
    ),
    "a long chain of calls": (
        "__device__ int f0() { return threadIdx.x; }"
        + "".join(f"__device__ int f{n + 1}() {{ return f{n}(); }}\n" for n in range(450)),
        "f450()",
        lambda t: t,
    ),
    "variables with first values": (
        """struct __attribute__((packed)) Link { char tag; const int* to; };
        __constant__ float weights[2][2] = {{0.5f, -2}, {4}};
        __device__ int numbers[5] = {-1, 2, 3};
        __device__ const int* middle = numbers + 2;
        __device__ Link link = {9, numbers + 1};
        __constant__ double scale = -1e3;
        __device__ const char* words[] = {"ab", "cd"};
        __device__ int f(int t) { static const short own[] = {-7, 8}; return own[t % 2]; }""",
        "2 * weights[t % 2][0] + numbers[t % 5] + *middle + *link.to + scale"
        " + words[t % 2][1] + f(t)",
        lambda t: [1 + 98 - 7, 8 + 100 + 8][t % 2] + [-1, 2, 3, 0, 0][t % 5] + 5 - 1000,
    ),
    "memcpy and memset": (
        """__device__ int f(int t) {
            char from[41], to[41];
            memset(from, 2, sizeof from), memset(to, 1, sizeof to), memcpy(to + 1, from, t);
            float one = 1;
            int sum;
            memcpy(&sum, &one, 4);
            for (char c : to) sum += c;
            return sum;
        }""",
        "f(t)",
        lambda t: 0x3F800000 + 41 + t,
    ),
    "inline PTX with labels and predicates": (
        r"""__device__ __forceinline__ int triangle(int n) {
            int sum;
            asm("{ .reg .pred p; .reg .s32 i; mov.s32 i, %1; mov.s32 %0, 0;\n"
                "again: setp.gt.s32 p, i, 0; @!p bra done; add.s32 %0, %0, i; // count down\n"
                "sub.s32 i, i, 1; bra.uni again;\n"
                "done: setp.gt.s32 p, %0, 0x20; @p neg.s32 %0, %0; }" : "=r"(sum) : "r"(n));
            return sum;
        }""",
        "triangle(t) + triangle(3)",
        lambda t: t * (t + 1) // 2 * (-1 if t > 7 else 1) + 6,
    ),
    "a jump table": (
        """__device__ int f(int t) {
            asm("{ table: .branchtargets even, odd; brx.idx %1, table;"
                "even: neg.s32 %0, %0; odd: }" : "+r"(t) : "r"(t % 2));
            return t;
        }""",
        "f(t)",
        lambda t: t if t % 2 else -t,
    ),
    "inline PTX with literals": (
        """__device__ int f(int t) {
            int r;
            asm("{ .reg .f32 x; .reg .b32 r<2>; mov.f32 x, 1e2; add.f32 x, x, .5;"
                "add.f32 x, x, -25e-1; cvt.rzi.s32.f32 r0, x;"
                "add.s32 r1, r0, 010; add.s32 r1, r1, 0b11U; mov.u32 r0, %%laneid;"
                "mad.lo.s32 %0, r0, WARP_SZ, r1; }" : "=r"(r));
            return r;
        }""",
        "f(t)",
        lambda t: 109 + 32 * (t % 32),
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_both_builds_run(name):
    definitions, expression, reference = PROGRAMS[name]
    assert results(definitions, expression) == [reference(t) for t in T]


def test_all_extern_shared_arrays_are_one():
    definitions = """
    extern __shared__ int words[];
    __device__ int f(int t) {
        extern __shared__ unsigned char bytes[];
        words[t] = t << 8;
        __syncthreads();
        return bytes[4 * (39 - t) + 1];
    }"""
    assert results(definitions, "f(t)", shared=160) == [39 - t for t in T]

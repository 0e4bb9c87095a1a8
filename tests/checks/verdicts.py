"""Small kernels that share one signature, and what the checks must say about them.

A kernel is given as its body; whatever stands before a line `---` goes above the kernel. `x` holds
`VALUES`, and `out` and `aux` hold as many zeros. A fault's lines end in `// !`.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np
import pytest
from support import edit, kinds

import course

SIGNATURE = "__global__ void k(int* x, int* out, int* aux, int n) {"
VALUES = np.random.default_rng(0).integers(1, 100, 1024, dtype=np.int32)
SEEDS = range(3)

compiled = functools.cache(lambda source: course.RawKernel(source, "k"))


@dataclass(frozen=True)
class Kernel:
    text: str
    grid: int | tuple = 1
    block: int | tuple = 64
    n: int = 0
    shared_mem: int = 0

    @property
    def source(self):
        above, _, body = self.text.rpartition("---")
        return f"{above}{SIGNATURE}\nint t = threadIdx.x, b = blockIdx.x;\n{body}\n}}"

    @property
    def marked(self):
        return {n for n, line in enumerate(self.source.split("\n"), 1) if line.endswith("// !")}

    def changed(self, old, new=""):
        return replace(self, text=edit(self.text, old, new))

    def run(self, **options):
        """The report, and `out`."""
        out, aux = np.zeros_like(VALUES), np.zeros_like(VALUES)
        arguments = (VALUES.copy(), out, aux, self.n)
        grid, block = (s if isinstance(s, tuple) else (s,) for s in (self.grid, self.block))
        kernel = compiled(self.source)
        return kernel.check(grid, block, arguments, shared_mem=self.shared_mem, **options), out


def each(**kernels):
    """Runs a test once for each kernel, or body of one."""
    values = [Kernel(k) if isinstance(k, str) else k for k in kernels.values()]
    return pytest.mark.parametrize("kernel", values, ids=kernels)


def assert_silent(kernel, expected=()):
    """`expected` is how `out` starts."""
    for seed in SEEDS:
        report, out = kernel.run(seed=seed)
        assert not report.findings, str(report)
        np.testing.assert_array_equal(out[: len(expected)], expected)


def assert_finds(kernel, kind, severity="error", also=(), seeds=SEEDS, **options):
    """Returns the messages. Errors of the kinds in `also` may join in."""
    for seed in seeds:
        report, _ = kernel.run(seed=seed, **options)
        found = [f for f in report.findings if (f.kind, f.severity) == (kind, severity)]
        assert found, str(report)
        assert kernel.marked <= {line for finding in found for line in finding.lines}, str(report)
        assert kinds(report) <= {*also, *[kind] * (severity == "error")}, str(report)
    return "\n".join(finding.message for finding in found)

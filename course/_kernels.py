"""`RawKernel` and `RawModule`: CuPy's classes, on NumPy arrays and the simulator."""

import functools
import operator
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograder import limits, source, toolchain
from autograder.devices.simulator import Outcome, Request, SimulatedModule
from autograder.findings import CourseError, Finding, KernelError, errors_among
from autograder.ptx.declarations import CType
from autograder.report import LineCounters, totals
from course import _terminal


@dataclass(frozen=True)
class LaunchReport:
    """What `RawKernel.check` saw. The counters are empty if the kernel did not finish."""

    findings: list[Finding]
    counters: Mapping[str, int]
    line_counters: LineCounters
    stdout: str
    _source: str = field(repr=False)
    _name: str = field(repr=False)

    def __str__(self) -> str:
        return _terminal.as_text(_terminal.launch(self._name, self.findings, self._source))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


class RawModule:
    """CUDA C source with any number of kernels, like `cupy.RawModule`."""

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | None = None,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Sequence[str] | None = None,
        jitify: bool = False,
    ) -> None:
        """`backend`, `jitify` and the two other flags are accepted, and change nothing here."""
        if path is not None:
            raise CourseError("The simulator needs the source, not a compiled file: pass code=.")
        if not isinstance(code, str):
            raise TypeError("code must be a string of CUDA C")
        self.code, self.backend = code, backend
        self.options = _strings("options", options)
        self.name_expressions = _strings("name_expressions", name_expressions or ())

    @functools.cached_property
    def _loaded(self) -> SimulatedModule:
        text = source.clean(self.code)
        return SimulatedModule(toolchain.build(text, self.options, self.name_expressions))

    def compile(self, log_stream: Any = None) -> None:
        """Compiles now rather than on first use, and writes any warnings to `log_stream`."""
        for warning in self._loaded.build.warnings:
            if log_stream and warning.line:
                log_stream.write(f"line {warning.line}: warning: {warning.text}\n")

    def get_function(self, name: str) -> "RawKernel":
        """The kernel of that name, or of that entry in `name_expressions`."""
        self._loaded.find_kernel(name)
        kernel = RawKernel(self.code, name, self.options, self.backend)
        kernel._module = self
        return kernel

    def get_global(self, name: str) -> np.ndarray[Any, Any]:
        """A `__constant__` or `__device__` variable, as an array that shares its memory."""
        module = self._loaded
        symbol = module.build.lowered_names.get(name, name)
        found = [v for s, v in module.variables.items() if symbol in (s, v.region.name)]
        if len(found) != 1:
            message = f"The source has no single __constant__ or __device__ variable named {name}."
            raise KernelError(Finding("bad-answer", "variable not found", message))
        return _typed(found[0].data, found[0].region.type)


class RawKernel:
    """One CUDA C kernel, like `cupy.RawKernel`. `extern "C"` is optional."""

    def __init__(
        self,
        code: str,
        name: str,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        *,
        enable_cooperative_groups: bool = False,
        jitify: bool = False,
    ) -> None:
        if not isinstance(name, str):
            raise TypeError("name must be a string")
        expressions = [name] if "<" in name or "::" in name else []
        self._module = RawModule(code=code, options=options, name_expressions=expressions)
        self.code, self.name, self.options, self.backend = code, name, self._module.options, backend
        self.max_dynamic_shared_size_bytes: int | None = None  # set it to use more than 48 KiB

    def compile(self, log_stream: Any = None) -> None:
        """Compiles now rather than on first use, and writes any warnings to `log_stream`."""
        self._module.compile(log_stream)
        self._module._loaded.find_kernel(self.name)

    def __call__(
        self,
        grid: Any,
        block: Any,
        args: Any,
        *,
        shared_mem: int | None = 0,
        stream: Any = None,
        seed: int = 0,
        max_steps: int = limits.MAX_STEPS,
    ) -> None:
        """Launches with every check on. Raises `KernelError` if there is an error finding."""
        outcome = self._launch(grid, block, args, shared_mem, seed, max_steps, count=False)
        sys.stdout.write(outcome.stdout)
        if errors_among(outcome.findings):
            raise KernelError(*outcome.findings)
        for finding in outcome.findings:
            warnings.warn(str(finding), RuntimeWarning, stacklevel=2)

    def check(
        self,
        grid: Any,
        block: Any,
        args: Any,
        shared_mem: int | None = 0,
        *,
        seed: int = 0,
        max_steps: int = limits.MAX_STEPS,
    ) -> LaunchReport:
        """Launches, and returns the findings, the counters and what the kernel printed."""
        outcome = self._launch(grid, block, args, shared_mem, seed, max_steps, count=True)
        by_line = outcome.line_counters
        counters = totals([by_line]) if by_line else {}
        lines = {name: dict(sorted(counts.items())) for name, counts in by_line.items()}
        return LaunchReport(
            [*outcome.findings], counters, lines, outcome.stdout, self.code, self.name
        )

    def _launch(
        self, grid: Any, block: Any, args: Any, shared: Any, seed: int, max_steps: int, count: bool
    ) -> Outcome:
        if operator.index(seed) < 0 or max_steps < 1:
            raise ValueError("seed must be 0 or more, and max_steps 1 or more")
        opted_in = self.max_dynamic_shared_size_bytes
        request = Request(grid, block, args, shared, opted_in, seed, int(max_steps))
        try:
            module = self._module._loaded
            return module.launch(module.find_kernel(self.name), request, count)
        except KernelError as error:
            return Outcome(error.findings)


def _strings(name: str, given: Sequence[str]) -> tuple[str, ...]:
    if isinstance(given, str) or not all(isinstance(item, str) for item in given):
        raise TypeError(f"{name} must be a tuple of strings")
    return tuple(given)


def _typed(data: np.ndarray[Any, Any], type: CType) -> np.ndarray[Any, Any]:
    """Bytes as an array of `type`'s numbers; a struct stays bytes."""
    element = type.innermost
    letter = {"float": "f", "bool": "b", "pointer": "u", "int": "ui"[element.is_signed]}
    if element.kind not in letter or type.size != data.size:
        return data.view()
    return data.view(f"{letter[element.kind]}{element.size}").reshape(type.shape or -1)

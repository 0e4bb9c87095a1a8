"""What differs between the languages that an answer can be written in."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Protocol

from autograder import limits, toolchain
from autograder.devices.gpu.facts import Binary, Properties
from autograder.exercise import Exercise
from autograder.findings import Finding
from autograder.isolation import SIMULATOR, Overrun, Worker, worker
from autograder.jobs import Job, Result
from autograder.ptx.declarations import plain_name
from autograder.ptx.parser import parse
from autograder.toolchain.diagnostics import FILE_NAME


class Answer(Protocol):
    """Cleaned source, made ready to run. Any method may raise `KernelError`."""

    compiler: str

    def simulate(self, job: Job, seed: int, max_steps: int, count: bool) -> Result: ...

    def compile_for(self, gpu: Properties, job: Job) -> Binary: ...

    def close(self) -> None: ...


class CudaAnswer:
    def __init__(self, exercise: Exercise, text: str) -> None:
        worker(SIMULATOR)  # it starts while the compiler works
        self._exercise, self._build = exercise, toolchain.build(text)
        self.compiler = self._build.compiler

    def simulate(self, job: Job, seed: int, max_steps: int, count: bool) -> Result:
        request = {"build": asdict(self._build), "signatures": self._exercise.kernels}
        return _simulate(worker(SIMULATOR), request, job, seed, max_steps, count)

    def compile_for(self, gpu: Properties, job: Job) -> Binary:
        module = parse(self._build.optimised_ptx, FILE_NAME)
        cubin = toolchain.cubin(self._build.source, gpu.sm, gpu.driver)
        symbols = {plain_name(f.name): f.name for f in module.functions.values() if f.is_kernel}
        variables = {v.name: v.size for v in module.variables.values() if v.space == "global"}
        return Binary(cubin.image, symbols, variables)

    def close(self) -> None:
        """Its children serve the next answer too."""


def _simulate(
    child: Worker, request: dict[str, Any], job: Job, seed: int, max_steps: int, count: bool
) -> Result:
    seconds = limits.SIMULATE_SECONDS * max(1, min(max_steps, 2**62) / limits.MAX_STEPS)
    try:
        reply = child.call(
            seconds, **request, job=job.pack(), seed=seed, max_steps=max_steps, count=count
        )
    except Overrun as overrun:
        message = f"The answer was stopped at the limit of {overrun} for one case."
        return Result((Finding("limit", "too much work", message),))
    return Result.unpack(reply)


TRACKS: dict[str, Callable[[Exercise, str], Answer]] = {"cuda": CudaAnswer}

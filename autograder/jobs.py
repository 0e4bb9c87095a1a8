"""One case as plain data: its arrays, and the launches to make on them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from autograder.exercise import Case, Exercise, Output, call_with
from autograder.findings import Finding, findings_from

Array = np.ndarray[Any, Any]
# For floats a signalling NaN, which any arithmetic changes. Anything else has 0xA5 in each byte.
_FLOAT_POISON = {2: 0xFDA5, 4: 0xFFA5A5A5, 8: 0xFFF5A5A5A5A5A5A5}


@dataclass(frozen=True)
class Buffer:
    """An array as a `launch` function sees it: it can be passed on, but holds no data."""

    name: str
    shape: tuple[int, ...]
    size: int


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: Any
    block: Any
    arguments: list[Any]  # numbers, and the names of arrays
    shared_bytes: Any


@dataclass(frozen=True)
class Job:
    arrays: Mapping[str, Array]
    outputs: list[str]  # the arrays that start out as garbage
    launches: list[Launch]

    @staticmethod
    def for_case(exercise: Exercise, case: Case, rng: np.random.Generator) -> "Job":
        declared = call_with(exercise.arrays, rng=rng, **case.sizes)
        arrays = {n: poisoned(a) if isinstance(a, Output) else a for n, a in declared.items()}
        launches: list[Launch] = []

        def recorder(kernel: str) -> Any:
            def record(grid: Any, block: Any, args: Any, shared_mem: Any = 0) -> None:
                arguments = [a.name if isinstance(a, Buffer) else a for a in args]
                launches.append(Launch(kernel, grid, block, arguments, shared_mem))

            return record

        buffers = {name: Buffer(name, array.shape, array.size) for name, array in arrays.items()}
        kernels = {name: recorder(name) for name in exercise.kernels}
        call_with(exercise.launch, **kernels, **buffers, **case.sizes)
        return Job(arrays, [n for n, a in declared.items() if isinstance(a, Output)], launches)

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    def pack(self) -> Any:
        launches = [{**asdict(x), "arguments": [*map(_pack, x.arguments)]} for x in self.launches]
        return {"arrays": _pack_all(self.arrays), "outputs": self.outputs, "launches": launches}

    @staticmethod
    def unpack(data: Any) -> "Job":
        launches = [
            Launch(**{**fields, "arguments": [*map(_unpack, fields["arguments"])]})
            for fields in data["launches"]
        ]
        return Job(_unpack_all(data["arrays"]), data["outputs"], launches)


@dataclass(frozen=True)
class Result:
    findings: tuple[Finding, ...]
    arrays: Mapping[str, Array] | None = None  # None if the launches did not all finish
    stdout: str = ""
    counters: tuple[Mapping[str, Counter[int]], ...] = ()  # by launch, name and line

    def pack(self) -> Any:
        return {
            "findings": [asdict(finding) for finding in self.findings],
            "arrays": self.arrays and _pack_all(self.arrays),
            "stdout": self.stdout,
            "counters": [{n: [*c.items()] for n, c in launch.items()} for launch in self.counters],
        }

    @staticmethod
    def unpack(data: Any) -> "Result":
        return Result(
            findings_from(data["findings"]),
            data["arrays"] and _unpack_all(data["arrays"]),
            data["stdout"],
            tuple({n: Counter(dict(c)) for n, c in launch.items()} for launch in data["counters"]),
        )


def poisoned(output: Output) -> Array:
    array = np.empty(output.shape, output.dtype)
    array.view(np.uint8).fill(0xA5)
    if array.dtype.kind == "f":
        array.view(f"u{array.itemsize}").fill(_FLOAT_POISON[array.itemsize])
    return array


def _pack(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        return value
    return {"dtype": value.dtype.str, "shape": value.shape, "data": value.tobytes()}


def _unpack(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return np.frombuffer(value["data"], value["dtype"]).reshape(value["shape"]).copy()[()]


def _pack_all(arrays: Mapping[str, Array]) -> Any:
    return {name: _pack(array) for name, array in arrays.items()}


def _unpack_all(data: Any) -> dict[str, Array]:
    return {name: _unpack(array) for name, array in data.items()}

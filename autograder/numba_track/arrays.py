"""Arrays as a kernel indexes them: views, with a shape and strides, of a `Memory`."""

import itertools
import math
import operator
from collections.abc import Iterator
from sys import _getframe
from types import FrameType
from typing import Any, NoReturn

from autograder import trace
from autograder.numba_track import steps, stops
from autograder.numba_track.memory import LocalMemory, Memory
from autograder.numba_track.running import Refused, Unsupported, now
from autograder.numba_track.values import Cast, Unset, describe

_Shape = tuple[int, ...]
_ALLOCATING = ("copy", "astype", "flatten", "cumsum", "cumprod", "dot", "sort", "tolist", "append")


class Array:
    __slots__ = ("_first", "_strides", "memory", "ndim", "shape")

    def __init__(
        self, memory: Memory, shape: _Shape, strides: _Shape | None = None, first: int = 0
    ) -> None:
        self.memory, self.shape, self.ndim, self._first = memory, shape, len(shape), first
        self._strides = strides or _packed(shape)  # in elements

    def __getitem__(self, index: Any) -> Any:
        frame = _getframe(1)
        place = self.locate(index, frame)
        return place if type(place) is Array else self.memory.load(place, frame)

    def __setitem__(self, index: Any, value: Any) -> None:
        frame = _getframe(1)
        place = self.locate(index, frame)
        if type(place) is Array:
            place._assign(value, frame)
        else:
            self.memory.store(place, value, frame)

    def locate(self, index: Any, frame: FrameType) -> Any:
        """The number of an element within the memory, or else a view."""
        if self.ndim == 1:
            if isinstance(index, int) and index >= 0:
                return self._first + index * self._strides[0]
        elif type(index) is tuple and self.ndim == 2 == len(index):
            row, column = index
            if isinstance(row, int) and isinstance(column, int) and row >= 0 <= column:
                return self._first + row * self._strides[0] + column * self._strides[1]
        elif isinstance(index, int) and index >= 0:
            first = self._first + index * self._strides[0]
            return Array(self.memory, self.shape[1:], self._strides[1:], first)
        return self._locate_any(index if isinstance(index, tuple) else (index,), frame)

    def _locate_any(self, indices: tuple[Any, ...], frame: FrameType) -> Any:
        now.fuel -= steps.WAIT_UNITS
        if len(indices) > self.ndim:
            raise Refused(
                f"{self._name} has {self.ndim} dimension{'s' * (self.ndim != 1)}, but gets "
                f"{len(indices)} indices. In a flat array, write [row * width + column]."
            )
        gap = next((at for at, index in enumerate(indices) if index is ...), len(indices))
        rest = indices[gap + 1 :]
        indices = (*indices[:gap], *[slice(None)] * (self.ndim - gap - len(rest)), *rest)
        first, shape, strides = self._first, [], []
        for index, length, stride in zip(indices, self.shape, self._strides, strict=True):
            if isinstance(index, slice):
                chosen = range(length)[index]
                first += chosen.start * stride
                shape.append(len(chosen))
                strides.append(chosen.step * stride)
            else:
                first += self._position(index, length, frame) * stride
        return Array(self.memory, tuple(shape), tuple(strides), first) if shape else first

    def _position(self, index: Any, length: int, frame: FrameType) -> int:
        recorder = now.scheduler.recorder
        if type(index) is Unset:
            recorder.add_unset(trace.LOAD, frame, index.suspects)
            return 0
        try:
            position = operator.index(index)
        except TypeError:
            raise Refused(
                f"An index into {self._name} must be an integer, but this is {describe(index)}. "
                "To divide integers, write // and not /."
            ) from None
        if not -length <= position < 0:
            return position
        line = frame.f_lineno
        if line not in recorder.warnings and frame.f_code.co_filename == recorder.program.path:
            who = now.scheduler.describe_thread()
            recorder.warnings[line] = stops.negative_index(who, self._name, position, length, line)
        return position + length

    @property
    def _name(self) -> str:
        return self.memory.variable.region.name

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> Cast:
        return self.memory.cast

    @property
    def itemsize(self) -> int:
        return self.memory.data.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def strides(self) -> _Shape:
        return tuple(stride * self.itemsize for stride in self._strides)

    @property
    def T(self) -> "Array":
        return Array(self.memory, self.shape[::-1], self._strides[::-1], self._first)

    @property
    def flat(self) -> "Array":
        return self.reshape(-1)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        for index in range(len(self)):
            place = self.locate(index, frame := _getframe(1))
            now.fuel -= steps.ACCESS_UNITS
            yield place if type(place) is Array else self.memory.load(place, frame)

    def __repr__(self) -> str:
        """For the debugger."""
        memory, elements = self.memory, itertools.islice(self._elements(), 64)
        shown = ", ".join(str(memory.load(element, _getframe())) for element in elements)
        return f"{self._name}{list(self.shape)}: {shown}{', …' * (self.size > 64)}"

    def reshape(self, *shape: Any) -> "Array":
        sizes = shape[0] if isinstance(shape[0], tuple) else shape
        sizes = tuple(self.size // -math.prod(sizes) if size == -1 else size for size in sizes)
        if math.prod(sizes) != self.size:
            raise ValueError(f"cannot reshape {self.size} elements into {sizes}")
        return Array(self._contiguous(), sizes, None, self._first)

    def ravel(self) -> "Array":
        return self.reshape(-1)

    def view(self, dtype: Cast) -> "Array":
        if isinstance(self.memory, LocalMemory):
            raise Unsupported("view() of a local array")
        memory = now.scheduler.spaces.reinterpret(self._contiguous(), dtype.dtype)
        last, first = (
            n * self.itemsize // dtype.dtype.itemsize for n in (self.shape[-1], self._first)
        )
        return Array(memory, (*self.shape[:-1], last), None, first)

    def fill(self, value: Any) -> None:
        self._assign(value, _getframe(1))

    def sum(self, **_: None) -> Any:
        return sum(self._values(_caller()))

    def mean(self, **_: None) -> Any:
        return sum(self._values(_caller())) / self.size

    def min(self, **_: None) -> Any:
        return min(self._values(_caller()))

    def max(self, **_: None) -> Any:
        return max(self._values(_caller()))

    def __getattr__(self, name: str) -> NoReturn:
        if name in _ALLOCATING:
            raise Refused(f"{name}() makes a new array, and a kernel cannot allocate memory.")
        if hasattr(self.memory.data, name) and not name.startswith("_"):
            raise Unsupported(f"an array's {name}")
        raise AttributeError(f"an array has no attribute {name!r}")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise Unsupported("this NumPy function on a whole array")

    def _as_a_number(self, *_: Any) -> NoReturn:
        raise Refused(
            f"{self._name} is a whole array, and a kernel computes with one element at a time. "
            "Is an index missing?"
        )

    def _contiguous(self) -> Memory:
        if self._strides != _packed(self.shape):
            raise Refused("Numba can only do this to an array whose elements lie side by side.")
        return self.memory

    def _elements(self) -> Iterator[int]:
        for index in itertools.product(*map(range, self.shape)):
            steps.spend(2 * steps.ACCESS_UNITS)
            yield self._first + sum(map(operator.mul, index, self._strides))

    def _values(self, frame: FrameType) -> list[Any]:
        return [self.memory.load(element, frame) for element in self._elements()]

    def _assign(self, value: Any, frame: FrameType) -> None:
        values = value._values(frame) if isinstance(value, Array) else value
        values = values if isinstance(values, list | tuple) else [values]
        if len(values) not in (1, self.size, self.shape[-1]):
            raise ValueError(f"cannot assign {len(values)} elements to a slice of {self.size}")
        for element, item in zip(self._elements(), itertools.cycle(values), strict=False):
            self.memory.store(element, item, frame)


Array.__array_priority__ = 1  # type: ignore[attr-defined]  # NumPy's scalars then ask it first
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or"):
    setattr(Array, f"__{_name}__", Array._as_a_number)
    setattr(Array, f"__r{_name}__", Array._as_a_number)
for _name in ("lt", "le", "gt", "ge", "eq", "ne", "neg", "abs", "float"):
    setattr(Array, f"__{_name}__", Array._as_a_number)


def _packed(shape: _Shape) -> _Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _caller() -> FrameType:
    """The answer's frame, even by way of `np.sum`."""
    frame = _getframe(1)
    while frame.f_back and frame.f_code.co_filename != now.scheduler.recorder.program.path:
        frame = frame.f_back
    return frame

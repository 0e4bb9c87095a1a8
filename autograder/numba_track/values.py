"""Numbers as a kernel has them.

Floats are NumPy's, so they round and divide by zero as on a GPU. Numba widens integer arithmetic to
64 bits, so integers are Python's: one that comes from an array or a cast remembers its type, and
one that comes from arithmetic counts as an int64. Not modelled: a variable that is given values of
two types keeps each as it is, where Numba would convert both to the wider; and a float32 with a
computed integer gives a float32, where Numba gives a float64.
"""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from autograder import trace
from autograder.numba_track.running import Refused, now

DType = np.dtype[Any]
_NUMBERS = (int, float, complex, np.generic)


def wrap(value: Any) -> Any:
    """Keeps a product within 64 bits, signed or not."""
    if type(value) is int and not -0x8000_0000_0000_0000 <= value <= 0xFFFF_FFFF_FFFF_FFFF:
        return (value + 2**63) % 2**64 - 2**63
    return value


def truth(value: Any) -> Any:
    return bool(value) if type(value) is np.bool_ else value


class Integer(int):
    """Has a subclass for each type."""

    __slots__ = ()
    dtype: DType

    def view(self, other: Any) -> Any:
        return cast_to(other.dtype)(self.dtype.type(self).view(other.dtype))

    def __invert__(self) -> int:
        return -1 - self if self.dtype.kind == "i" else 256**self.dtype.itemsize - 1 - self


class _Unsigned64(Integer):
    """There is no wider type, so its arithmetic keeps it."""

    __slots__ = ()
    dtype = np.dtype(np.uint64)


def _staying_unsigned(operation: Callable[[int, Any], Any]) -> Callable[[int, Any], Any]:
    def method(self: int, other: Any) -> Any:
        result = operation(self, other)
        return _Unsigned64(result % 2**64) if isinstance(result, int) else result

    return method


for _name in ("add", "sub", "mul", "floordiv", "mod", "lshift", "rshift", "and", "or", "xor"):
    for _method in (f"__{_name}__", f"__r{_name}__"):
        setattr(_Unsigned64, _method, _staying_unsigned(getattr(int, _method)))


class Unset:
    """A value that was never set. It travels through arithmetic, and shows where it matters."""

    __array_ufunc__ = None  # NumPy's scalars then leave the arithmetic to this class

    def __init__(self, origin: str, line: int = 0) -> None:
        self.suspects = ((origin, line),)

    def __bool__(self) -> bool:
        now.scheduler.recorder.add_unset(trace.DECISION, sys._getframe(1), self.suspects)
        return False

    def __index__(self) -> int:
        return int(self.__bool__())

    def __repr__(self) -> str:
        return "<never set>"

    def _spread(self, *others: Any) -> "Unset":
        return self


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift"):
    setattr(Unset, f"__{_name}__", Unset._spread)
    setattr(Unset, f"__r{_name}__", Unset._spread)
for _name in ("and", "rand", "or", "ror", "xor", "rxor", "neg", "pos", "abs", "invert", "round"):
    setattr(Unset, f"__{_name}__", Unset._spread)
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Unset, f"__{_name}__", Unset._spread)


class Cast:
    """What `float32`, `np.int32` or an array's `dtype` is inside a kernel."""

    def __init__(self, dtype: DType) -> None:
        self.dtype, self.type = dtype, self
        self.make: Any = dtype.type  # for a value that is known to fit
        self._span = 256**dtype.itemsize if dtype.kind in "iu" else 0
        self._lowest = -self._span // 2 * (dtype.kind == "i")
        if dtype.kind == "b":
            self.make = bool
        elif dtype == np.uint64:
            self.make = _Unsigned64
        elif self._span:
            self.make = type(dtype.name, (Integer,), {"dtype": dtype, "__slots__": ()})

    def __call__(self, value: Any = 0) -> Any:
        if type(value) is Unset:
            return value
        is_named_float = isinstance(value, str) and self.dtype.kind == "f"  # float("inf")
        if not (isinstance(value, _NUMBERS) or is_named_float):
            raise Refused(f"Numba cannot turn {describe(value)} into one {self.dtype}.")
        if not self._span:
            return self.make(value)
        whole = int(value) if isinstance(value, int) or math.isfinite(value) else 0
        return self.make((whole - self._lowest) % self._span + self._lowest)

    def __repr__(self) -> str:
        return str(self.dtype)


@functools.cache
def cast_to(dtype: DType) -> Cast:
    return Cast(dtype)


int32, uint32, int64 = (cast_to(np.dtype(name)) for name in ("int32", "uint32", "int64"))


def describe(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "a float"
    return "None" if value is None else f"a value of type {type(value).__name__}"


def passing_unset(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        for argument in arguments:
            if type(argument) is Unset:
                return argument
        return function(*arguments)

    return call

"""The functions of numbers that a kernel can call. On a GPU none of them raises."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.numba_track.running import Refused
from autograder.numba_track.values import cast_to, describe, int32, int64, passing_unset

# NumPy's names, where they differ. It is asked for the NaN or infinity wherever `math` raises.
_IN_NUMPY = {"pow": "power", "acos": "arccos", "asin": "arcsin"}
_IN_NUMPY |= {"acosh": "arccosh", "atanh": "arctanh"}
_ROUNDING = ("floor", "ceil", "trunc")  # on a GPU these give floats


def from_math(function: Callable[..., Any]) -> Callable[..., Any]:
    name = function.__name__
    fallback = getattr(np, _IN_NUMPY.get(name, name), None)

    def call(*arguments: Any) -> Any:
        try:
            result = function(*arguments)
        except (ValueError, OverflowError) as error:
            result = math.inf if isinstance(error, OverflowError) else math.nan
            result = fallback(*map(float, arguments)) if fallback else result
        if not isinstance(result, float) and name not in _ROUNDING:
            return result
        is_single = all(type(argument) is np.float32 for argument in arguments)
        return np.float32(result) if is_single else np.float64(result)

    return passing_unset(call)


def _extreme(choose: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        """As CUDA's, it prefers a number to a NaN."""
        items = arguments if len(arguments) > 1 else [*arguments[0]]
        return choose([item for item in items if item == item] or items)

    return passing_unset(call)


def _range(*bounds: Any) -> range:
    return range(*[int(b) if isinstance(b, float | np.floating) else b for b in bounds])


def _bits(value: Any) -> str:
    if not isinstance(value, int | np.integer):
        raise Refused(f"This function counts the bits of an integer, but gets {describe(value)}.")
    width = 8 * getattr(value, "dtype", int64.dtype).itemsize
    return format(int(value) % 2**width, f"0{width}b")


def _reversed_bits(value: Any) -> Any:
    return cast_to(getattr(value, "dtype", int64.dtype))(int(_bits(value)[::-1], 2))


def _fused_multiply_add(a: Any, b: Any, c: Any) -> Any:
    result = np.float64(a) * np.float64(b) + np.float64(c)
    return np.float32(result) if type(a) is type(b) is type(c) is np.float32 else result


BUILTINS: dict[Any, Any] = {
    int: int64,
    float: cast_to(np.dtype(np.float64)),
    bool: cast_to(np.dtype(np.bool_)),
    min: _extreme(min),
    max: _extreme(max),
    range: _range,
}
INTRINSICS: dict[str, Any] = {
    "popc": passing_unset(lambda value: int32(_bits(value).count("1"))),
    "clz": passing_unset(lambda value: int32((_bits(value) + "1").index("1"))),
    "ffs": passing_unset(lambda value: int32(_bits(value)[::-1].find("1") + 1)),
    "brev": passing_unset(_reversed_bits),
    "fma": passing_unset(_fused_multiply_add),
    "cbrt": from_math(math.cbrt),
    "selp": lambda predicate, a, b: a if predicate else b,
}

"""All that touches Numba's internals, for the built-in `numba.cuda` and for `numba-cuda` alike."""

import importlib
import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from autograder.findings import CourseError

# An argument as Numba types it: the element, and the number of dimensions (0 for a scalar).
Declared = tuple[np.dtype[Any] | None, int]


def import_cuda(simulated: bool) -> Any:
    """Numba reads its flag once, so this must be the process's first import of it."""
    os.environ["NUMBA_ENABLE_CUDASIM"] = str(int(simulated))
    os.environ.pop("NUMBA_DISABLE_JIT", None)
    try:
        with warnings.catch_warnings(action="ignore"):
            return importlib.import_module("numba.cuda")
    except Exception as error:
        raise CourseError(
            f"The Numba track needs Numba, which does not load ({type(error).__name__}: {error}). "
            "Run: pip install --upgrade numba"
        ) from None


def replace_names(replacements: Mapping[str, Any]) -> None:
    """Changes what dotted names such as "numba.cuda.jit" stand for, however they are imported."""
    for dotted, value in replacements.items():
        module, _, name = dotted.rpartition(".")
        setattr(importlib.import_module(module), name, value)


def dtype_of(value: Any) -> np.dtype[Any] | None:
    """Of one of Numba's number types, such as `float32`."""
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(value).__mro__}
    return np.dtype(value.name) if {("numba", "Number"), ("numba", "Boolean")} & classes else None


def declared_arguments(signature: Any) -> list[Declared]:
    from numba.core import sigutils

    try:
        arguments, _ = sigutils.normalize_signature(signature)
    except TypeError:  # numba-cuda has signatures of its own
        arguments = getattr(signature, "args", signature)
    return [(dtype_of(getattr(a, "dtype", a)), getattr(a, "ndim", 0)) for a in arguments]


def host_array(value: Any) -> Any:
    """The NumPy array inside one of the simulator's device arrays; anything else as it is."""
    return getattr(value, "_ary", value)

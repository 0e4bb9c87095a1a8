"""Stands in for `@cuda.jit`: it notes the function, which is translated when it is launched."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, ClassVar

from autograder.numba_track import internals

_FORALL_BLOCK = 256


class Jitted:
    # Carries out a launch that the answer makes itself: kernel, grid, block, arguments, bytes.
    launcher: ClassVar[Callable[..., None]]

    def __init__(
        self, function: FunctionType, signatures: list[Any], is_device: bool, runs_on_host: bool
    ) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self._runs_on_host = function, runs_on_host
        self.targetoptions = {"device": is_device}
        self.signatures = [internals.declared_arguments(signature) for signature in signatures]
        self.result = internals.declared_result(signatures[0]) if signatures else None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if not self._runs_on_host:
            name = self.py_func.__name__
            raise TypeError(
                f"{name} runs on the GPU. Launch a kernel as {name}[blocks, threads](…)"
            )
        return self.py_func(*arguments, **named)

    def __getitem__(self, configuration: Any) -> Callable[..., None]:
        grid, block, _, shared_bytes = (*configuration, 0, 0)[:4]
        return lambda *arguments: Jitted.launcher(self, grid, block, arguments, shared_bytes)

    def forall(
        self, ntasks: int, tpb: int = 0, stream: Any = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        threads = tpb or _FORALL_BLOCK
        return (
            self[-(-ntasks // threads), threads, stream, sharedmem] if ntasks else lambda *_: None
        )


def jit(func_or_sig: Any = None, device: bool = False, *_: Any, **options: Any) -> Any:
    if isinstance(func_or_sig, FunctionType):
        return Jitted(func_or_sig, [], device, runs_on_host=False)
    return lambda function: Jitted(function, listed(func_or_sig), device, runs_on_host=False)


def listed(signatures: Any) -> list[Any]:
    given = signatures if isinstance(signatures, list) else [signatures]
    return [signature for signature in given if signature is not None]


def host_jit(function: Any = None, *_: Any, **options: Any) -> Any:
    """For `@njit` and its kin, whose functions both the host and a kernel can call."""
    if isinstance(function, FunctionType):
        return Jitted(function, [], is_device=True, runs_on_host=True)
    return host_jit

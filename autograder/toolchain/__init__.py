"""CUDA C to PTX. The compiler runs in a child process, since it can hang or crash."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autograder import limits
from autograder.findings import Finding, KernelError
from autograder.isolation import COMPILER, ChildDied, Overrun, worker
from autograder.toolchain.diagnostics import Diagnostic

_SLOW_HEADERS = re.compile(r"#\s*include\s*[<\"](cub/|cuda/|thrust/|cooperative_groups)")


@dataclass(frozen=True)
class Build:
    """One source compiled twice: verdicts come from `debug_ptx`, counters from `optimised_ptx`."""

    source: str
    compiler: str
    debug_ptx: str
    optimised_ptx: str
    warnings: tuple[Diagnostic, ...]
    lowered_names: dict[str, str]  # name expression → symbol

    @staticmethod
    def unpack(fields: Any) -> "Build":
        """The inverse of `dataclasses.asdict`."""
        return Build(**{**fields, "warnings": tuple(Diagnostic(**w) for w in fields["warnings"])})


def build(source: str, options: Sequence[str] = (), name_expressions: Sequence[str] = ()) -> Build:
    """Compiles cleaned source. Raises `KernelError` with what the compiler objects to."""
    slow = _SLOW_HEADERS.search(source)
    try:
        fields = worker(COMPILER).call(
            limits.LIBRARY_COMPILE_SECONDS if slow else limits.COMPILE_SECONDS,
            source=source,
            options=list(options),
            name_expressions=list(name_expressions),
        )
    except Overrun as overrun:
        message = (
            f"The compiler was stopped at its limit of {overrun}. Look for a template, macro or "
            "#include that expands without end, or a huge unrolled loop."
        )
        raise KernelError(Finding("limit", "compiling does not finish", message)) from None
    except ChildDied as death:
        raise ChildDied(f"The compiler crashed on this source. {death}") from None
    return Build.unpack({**fields, "source": source})

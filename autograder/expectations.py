"""What a reference can return for an array, beside exact values and `Close`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

STDOUT = "stdout"  # the key under which a reference returns `Lines`


@dataclass(frozen=True)
class Satisfies:
    """For results with more than one right answer.

    `problem` takes, by name, whichever arrays it wants as the kernel left them. It returns None if
    all is well, and otherwise a sentence for the student. It must cope with any garbage.
    """

    problem: Callable[..., str | None]


SCRATCH = Satisfies(lambda: None)  # working space, which may end up holding anything


@dataclass(frozen=True)
class StartsWith:
    """Only the first elements matter."""

    values: ArrayLike
    in_any_order: bool = False


@dataclass(frozen=True)
class Lines:
    """What the kernel must print, in any order."""

    lines: Sequence[str]

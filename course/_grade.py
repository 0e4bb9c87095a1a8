"""`course.grade`."""

import os
import re
from pathlib import Path
from typing import Any

from autograder import grading, limits, report
from autograder.findings import CourseError
from course import _catalog, _terminal

_LOOKS_LIKE_CODE = re.compile(r"[\n;{]|__global__|^\s*$")


class Report(report.Report):
    """The result of grading, which shows itself when printed and in a notebook."""

    def __str__(self) -> str:
        return _terminal.as_text(_terminal.report(self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return _terminal.as_html(_terminal.report(self))


def grade(
    exercise: str,
    path_or_source: str | os.PathLike[str],
    *,
    track: str | None = None,
    device: str = "auto",
    seed: int = 0,
    max_steps: int = limits.MAX_STEPS,
) -> Report:
    """Grades a file, or CUDA C source text.

    A faulty answer gets a report that says so. `CourseError` means that the request or the
    machine is at fault.
    """
    found = _catalog.find(str(exercise))
    is_source = isinstance(path_or_source, str) and _LOOKS_LIKE_CODE.search(path_or_source)
    if is_source and not os.path.isfile(path_or_source):  # noqa: PTH113 (it takes any text)
        answer: Path | str = str(path_or_source)
    else:
        answer = Path(path_or_source).expanduser()
    if track not in (None, "cuda") or getattr(answer, "suffix", "").lower() in (".py", ".ipynb"):
        raise CourseError("This version grades only CUDA C, in a .cu file.")
    if device not in grading.DEVICES:
        raise CourseError(f"There is no device '{device}'. Choose {', '.join(grading.DEVICES)}.")
    if seed < 0 or max_steps < 1:
        raise CourseError("seed must be 0 or more, and max_steps 1 or more.")
    settings = grading.Settings("cuda", str(device), seed, max_steps)
    return Report(**vars(grading.grade(found, answer, settings)))

"""The magics of a released notebook. Notebooks store these lines, so their forms must last.

`%%exercise` brings an instructor's own exercise, and `%marks ex02 10` or `%marks ex02 2.5 --speed`
gives nbgrader the points that the answer above has earned.
"""

import base64
import binascii
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from autograder.findings import CourseError
from autograder.report import Report
from course._classes import marks

SECRET_VARIABLE = "COURSE_CLASS_SEED"
PENDING = "application/vnd.cuda-course.pending+json"


@dataclass(frozen=True)
class Marks:
    """nbgrader reads the plain text, and gives full marks for any that is not a number."""

    earned: float | None
    out_of: float
    remark: str = ""

    def __repr__(self) -> str:
        return repr(float(self.earned or 0))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        words = "Pending, out" if self.earned is None else f"{self.earned:g}"
        html = f"<p><b>{words} of {self.out_of:g} points.</b> {escape(self.remark)}</p>"
        pending: dict[str, Any] = {PENDING: {}} if self.earned is None else {}
        return {"text/plain": repr(self), "text/html": html, **pending}


def marks_line(exercise: str, points: float, is_speed: bool) -> str:
    return f"%marks {exercise} {points:.15g}" + " --speed" * is_speed


def marks_for(line: str, reports: Mapping[str, Report | None]) -> Marks:
    """`reports` has None for an answer on which the grader failed."""
    if not (match := re.fullmatch(r"(\S+) ([\d.e+-]+)( --speed)?", " ".join(line.split()))):
        raise CourseError("Write this as `%marks EXERCISE POINTS`.")
    name, points, is_speed = match[1], float(match[2]), bool(match[3])
    if name not in reports:
        return Marks(0, points, f"Run your answer to {name} first.")
    report = reports[name]
    if report is None or report.score is None:
        return Marks(None, points, "The answer could not be checked.")
    if not is_speed:
        return Marks(marks.earned(report.score, points), points)
    share = marks.speed_share(report)
    remark = "Speed is timed on a GPU." if share is None else "" if share else "Get it right first."
    return Marks(marks.earned(share, points), points, remark)


def exercise_cell(bundle: bytes) -> str:
    return "%%exercise\n" + base64.encodebytes(bundle).decode().strip()


def bundle_in(body: str) -> bytes:
    try:
        return base64.b64decode(body)
    except (binascii.Error, ValueError):
        return b""  # which is no zip


def input_seed(exercise: str) -> int | None:
    """The class's, under `nbgrader autograde` alone."""
    is_autograde = os.environ.get("NBGRADER_EXECUTION") == "autograde"
    secret = os.environ.get(SECRET_VARIABLE)
    return marks.input_seed(secret, exercise) if secret and is_autograde else None

"""The exercises that come with the package."""

import re
from pathlib import Path

from autograder import exercise
from autograder.exercise import Exercise
from autograder.findings import CourseError

# A wheel carries them inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).parent
CONTENT = _PACKAGE / "_content" if (_PACKAGE / "_content").is_dir() else _PACKAGE.parent


def everything() -> list[Exercise]:
    return [exercise.load(folder) for folder in _folders()]


def find(name: str) -> Exercise:
    """Takes `ex03` as people type it: also `3`, `EX3`, or the name of its file."""
    match = re.fullmatch(r"(?:ex)?0*(\d{1,3})(?:[_.].*)?", Path(name).name.lower())
    for folder in _folders():
        if match and folder.name.startswith(f"ex{int(match[1]):02}_"):
            return exercise.load(folder)
    raise CourseError(f"There is no exercise {name}. `course list` shows them all.")


def _folders() -> list[Path]:
    return sorted(spec.parent for spec in (CONTENT / "exercises").glob("*/spec.py"))

"""The exercises that come with the package, and the texts that go with each."""

import re
from pathlib import Path

from autograder import exercise
from autograder.exercise import Exercise
from autograder.findings import CourseError
from autograder.magic_line import exercise_id

# A wheel carries them inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).parent
_CONTENT = _PACKAGE / "_content" if (_PACKAGE / "_content").is_dir() else _PACKAGE.parent


def everything() -> list[Exercise]:
    return [exercise.load(folder) for folder in _folders()]


def find(name: str) -> Exercise:
    for folder in _folders():
        if exercise_id(folder.name) == exercise_id(name):
            return exercise.load(folder)
    raise CourseError(f"There is no exercise {name}. `course list` shows them all.")


def lesson(found: Exercise) -> str:
    return (found.folder / "lesson.md").read_text(encoding="utf-8")


def hints(found: Exercise) -> list[str]:
    text = (found.folder / "hints.md").read_text(encoding="utf-8")
    return [hint.strip() for hint in re.split(r"(?m)^---+\s*$", text)]


def _folders() -> list[Path]:
    return sorted(spec.parent for spec in (_CONTENT / "exercises").glob("*/spec.py"))

"""A student's folder: an answer per exercise, and their progress under `.course/`."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from autograder.exercise import Exercise
from autograder.files import replace_whole
from autograder.findings import CourseError
from autograder.report import Report

_FORMAT = 1  # of the layout and of the files in .course/
_MARKER = Path(".course", "workspace.json")


@dataclass(frozen=True)
class Progress:
    """The latest grading of an answer."""

    passed: bool
    score: float


@dataclass(frozen=True)
class Workspace:
    root: Path

    @staticmethod
    def find() -> "Workspace":
        """The one that we are in; otherwise the current folder, where no progress is kept."""
        here = Path.cwd()
        return Workspace(next((f for f in (here, *here.parents) if (f / _MARKER).is_file()), here))

    @staticmethod
    def create(folder: Path) -> "Workspace":
        _write_new(folder / _MARKER, json.dumps({"format": _FORMAT}).encode())
        return Workspace(folder)

    def answer(self, exercise: Exercise, track: str) -> Path:
        return self.root / f"{exercise.folder.name}{exercise.starters[track].suffix}"

    def add_starter(self, exercise: Exercise, track: str) -> bool:
        """False if the student has that file already."""
        return _write_new(self.answer(exercise, track), exercise.starters[track].read_bytes())

    def progress(self, exercise: Exercise) -> Progress | None:
        try:
            stored = json.loads(self._progress_file(exercise).read_bytes())
            return Progress(bool(stored["passed"]), float(stored["score"]))
        except (OSError, ValueError, KeyError, TypeError):
            return None  # grading again brings it back

    def record(self, exercise: Exercise, report: Report) -> None:
        if report.score is None or not (self.root / _MARKER).is_file():
            return
        fields = {"format": _FORMAT, "passed": report.passed, "score": report.score}
        with contextlib.suppress(OSError):  # a read-only workspace still gets its report
            replace_whole(self._progress_file(exercise), json.dumps(fields).encode())

    def _progress_file(self, exercise: Exercise) -> Path:
        return self.root / _MARKER.parent / "progress" / f"{exercise.id}.json"


def _write_new(path: Path, data: bytes) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError), path.open("xb") as file:
            file.write(data)
            return True
    except OSError as error:
        raise CourseError(f"Cannot write {path}: {error.strerror}.") from None
    return False

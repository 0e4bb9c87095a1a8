"""What a student hands in for one exercise, from a file, a notebook or a string."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder import limits, magic_line, source
from autograder.exercise import Exercise
from autograder.findings import CourseError, Finding, KernelError

_MAGIC = re.compile(r"\s*%%(cuda|numba|launch)\b(.*)")


@dataclass(frozen=True)
class Submission:
    """Its texts are as the student saved them."""

    track: str
    text: str
    launch: str | None = None
    options: Sequence[str] = ()  # for the CUDA compiler


def track_of(path: Path) -> str | None:
    """None for a notebook, which can hold both."""
    return {".py": "numba", ".ipynb": None}.get(path.suffix.lower(), "cuda")


def read(exercise: Exercise, path: Path, track: str | None) -> Submission:
    """Raises `KernelError` if the file holds no answer."""
    if own := track_of(path):
        if track not in (None, own) and path.suffix.lower() in (".cu", ".py"):
            raise CourseError(f"{path.name} is on the {own} track, not {track}. Leave out --track.")
        return Submission(track or own, source.read(path))
    cells = _cells(exercise, path)
    answers = {kind: cell.text for kind, cell in cells.items() if kind != "launch"}
    if not answers or (track and track not in answers):
        message = f"The notebook has no cell that starts with %%{track or 'cuda'} {exercise.id}."
        raise KernelError(Finding("bad-answer", "no answer in the notebook", message))
    chosen = cells[track or choose_track(exercise, answers)]
    launch = cells["launch"].text if "launch" in cells else None
    return Submission(chosen.track, chosen.text, launch, chosen.options)


def choose_track(exercise: Exercise, answers: Mapping[str, str]) -> str:
    """The one whose answer differs from its starter; CUDA if both do, or neither."""
    changed = [track for track, text in answers.items() if not is_starter(exercise, track, text)]
    return min(changed or answers)


def is_starter(exercise: Exercise, kind: str, text: str) -> bool:
    """Whether `text` differs only in comments and spacing from the starter of its kind."""
    path = starters(exercise).get(kind)
    if not path:
        return False
    texts = (text.replace("\r", "\n"), path.read_text(encoding="utf-8"))
    one, other = (re.findall(r"\w+|\S", source.without_comments(t, kind != "cuda")) for t in texts)
    return one == other


def starters(exercise: Exercise) -> dict[str, Path]:
    """By track, and as "launch" if the student writes that too."""
    launch = exercise.folder / "launch.py"
    return exercise.starters | ({"launch": launch} if launch.is_file() else {})


def solution_folder(exercise: Exercise) -> Path:
    return exercise.folder.parent.with_name("solutions") / exercise.folder.name


def as_in_cell(body: str) -> str:
    """A magic's body, with its lines numbered as the cell's are."""
    return "\n" + body


def _cells(exercise: Exercise, path: Path) -> dict[str, Submission]:
    """For each kind of cell, the last that differs from its starter."""
    found: dict[str, Submission] = {}
    for text in _code_cells(path):
        # Colab's forms put a `#@title` line above the magic.
        first, _, body = re.sub(r"\A(?:\s|#[^\n]*)*+", "", text).partition("\n")
        if not (match := _MAGIC.fullmatch(first.rstrip())):
            continue
        try:
            line = magic_line.parse(match[2])
        except CourseError as error:
            if exercise.id not in map(magic_line.exercise_id, match[2].split()):
                continue
            raise KernelError(Finding("bad-answer", "wrong magic line", str(error))) from None
        is_wanted = match[1] not in found or not is_starter(exercise, match[1], body)
        if is_wanted and magic_line.exercise_id(line.exercise) == exercise.id:
            found[match[1]] = Submission(match[1], as_in_cell(body), options=line.options)
    return found


def _code_cells(path: Path) -> list[str]:
    try:
        cells = json.loads(source.read(path, limits.NOTEBOOK_BYTES))["cells"]
        return [
            "".join(cell.get("source", "")) for cell in cells if cell.get("cell_type") == "code"
        ]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        message = "This file is not a whole notebook. Was it cut short? Save or download it again."
        raise KernelError(Finding("bad-answer", "damaged notebook", message)) from None

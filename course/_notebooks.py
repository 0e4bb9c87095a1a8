"""Builds an exercise's notebook from its lesson."""

from pathlib import Path

import jupytext

from autograder import submission
from autograder.exercise import Exercise
from course import _catalog

_FORMAT = 1  # answers are found by their cells' first lines, so nothing reads this yet
_FIRST_CELL = Path(__file__).parent / "_templates" / "first_cell.txt"
_AFTERWARDS = "\n## Afterwards"
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
    "colab": {"provenance": []},
    "cuda_course": {"format": _FORMAT},
}
_HEADINGS = {
    "cuda": "## Your answer\n\nRunning the cell grades it. A GPU is needed only for timing.",
    "launch": "Then write the launch. Until you do, the exercise's own is used.",
    "numba": "Or answer in Python, with Numba. One of the two is enough.",
}


def build(exercise: Exercise, package: str) -> bytes:
    before, heading, after = _catalog.lesson(exercise).partition(_AFTERWARDS)
    starters = submission.starters(exercise)
    cells = [
        _code(_FIRST_CELL.read_text(encoding="utf-8").format(package=repr(package))),
        _text(before),
    ]
    for kind, introduction in _HEADINGS.items():
        if starter := starters.get(kind):
            answer = f"%%{kind} {exercise.id}\n{starter.read_text(encoding='utf-8')}"
            cells += [_text(introduction), _code(answer)]
    hints = [
        f"<details><summary>Hint {number}</summary>\n\n{hint}\n\n</details>"
        for number, hint in enumerate(_catalog.hints(exercise), 1)
    ]
    cells += [_text("\n\n".join(hints)), _text(heading + after)]
    notebook = jupytext.reads("\n\n".join(cells), fmt="md")
    notebook.metadata = _METADATA
    for number, cell in enumerate(notebook.cells):
        cell.id = f"{exercise.id}-{number}"  # or they would change with every build
    return str(jupytext.writes(notebook, fmt="ipynb")).encode()


def _text(markdown: str) -> str:
    """A region, so that the code blocks within stay text."""
    return f"<!-- #region -->\n{markdown.strip()}\n<!-- #endregion -->"


def _code(source: str) -> str:
    return f"```python\n{source.strip()}\n```"

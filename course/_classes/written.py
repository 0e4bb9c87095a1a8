"""Copies the answers to an instructor's own questions, to mark in the formgrader. None is run."""

import contextlib
import json
from collections.abc import Mapping

from autograder import limits, source
from course._classes.assignment import id_of, text_of
from course._classes.intake import Entry
from course._classes.intake_files import Unreadable

_MOST_NOTEBOOKS = 10
_OURS = ("%%cuda", "%%numba", "%%launch")


def questions(released: str) -> dict[str, str]:
    """Each cell's text as released, by its id."""
    return {
        id_of(cell): text_of(cell)
        for cell in json.loads(released)["cells"]
        if cell["metadata"].get("nbgrader", {}).get("solution")
        and f"%%{id_of(cell).rpartition('-')[2]}" not in _OURS
    }


def answers(entry: Entry, asked: Mapping[str, str]) -> dict[str, str]:
    """They can be found only by the ids that nbgrader left in the cells."""
    found = {}
    notebooks = [file for file in entry.files if asked and ".ipynb" in file.name.lower()]
    for file in sorted(notebooks, key=lambda file: file.attempt)[-_MOST_NOTEBOOKS:]:
        damage = (Unreadable, ValueError, LookupError, TypeError, AttributeError, RecursionError)
        with contextlib.suppress(*damage):
            for cell in json.loads(source.decode(file.read(limits.NOTEBOOK_BYTES)))["cells"]:
                if id_of(cell) in asked and text_of(cell) != asked[id_of(cell)]:
                    found[id_of(cell)] = text_of(cell)[: limits.SOURCE_BYTES]
    return found

"""The released notebook with one student's answers in it, for nbgrader's own tools to read."""

import json
from typing import Any

from course._classes.assignment import Assignment, cell_id, id_of, text_of
from course._classes.magics import Marks
from course._classes.marking import Marked, Outcome

_LOST = "This cell was not found. The answer may be elsewhere in what the student handed in."


def build(assignment: Assignment, outcome: Outcome) -> bytes:
    notebook = json.loads(assignment.notebook)
    cells = {id_of(cell): cell for cell in notebook["cells"]}
    for name in assignment.questions:
        cells[name]["source"] = outcome.written.get(name, _LOST)
    for answer in outcome.answers:
        _fill(cells, answer)
        for name in answer.points.keys() & cells:
            points = answer.points[name]
            shown = Marks(points, cells[name]["metadata"]["nbgrader"]["points"], answer.remark)
            output = _output(shown._repr_mimebundle_())
            cells[name]["outputs"] = [
                output | {"output_type": "execute_result", "execution_count": None}
            ]
    return json.dumps(notebook, indent=1).encode()


def _fill(cells: dict[str, Any], answer: Marked) -> None:
    if not answer.picked:
        return
    name, given = answer.part.exercise.id, answer.picked.submission
    for kind, text in ((given.track, given.text), ("launch", given.launch)):
        if text is not None and (cell := cells.get(cell_id(name, kind))):
            first_line = text_of(cell).partition("\n")[0]
            cell["source"] = first_line + "\n" + text.removeprefix("\n")
    if cell := cells.get(cell_id(name, given.track)):
        shown = [{"text/plain": r.text, "text/html": r.html} for r in answer.results if r.html]
        cell["outputs"] = [*map(_output, [{"text/plain": answer.picked.origin}, *shown])]


def _output(data: dict[str, Any]) -> dict[str, Any]:
    return {"output_type": "display_data", "metadata": {}, "data": data}

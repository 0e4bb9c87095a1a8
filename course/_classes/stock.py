"""What a class's nbgrader_config.py changes in nbgrader's own commands."""

import os
import re
from pathlib import Path
from typing import Any

from nbgrader import preprocessors
from nbgrader.converters import Autograde, GenerateAssignment

from course._classes import magics
from course._classes.folder import ClassFolder

STARTER = "cuda_course_starter"  # in a source cell's metadata: what students get in its place
_CELL_SECONDS = 600  # the grader has limits of its own, and nbgrader's 30 would be a zero
_C_STUB = "// YOUR CODE HERE"


class ClearSolutions(preprocessors.ClearSolutions):  # type: ignore[misc]
    """nbgrader's own writes a Python stub into every cell."""

    code_stub: dict[str, str]

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> Any:
        if STARTER in cell.metadata:
            cell.source = cell.metadata.pop(STARTER)
            return cell, resources
        if not (magic := re.match(r"%%cuda\b.*", cell.source)):
            return super().preprocess_cell(cell, resources, cell_index)
        self.code_stub = {**self.code_stub, "cuda": _C_STUB}
        cell, _ = super().preprocess_cell(cell, {"language": "cuda"}, cell_index)
        if cell.source == _C_STUB:
            cell.source = f"{magic[0]}\n{_C_STUB}"
        return cell, resources


class FollowPoints(preprocessors.NbGraderPreprocessor):  # type: ignore[misc]
    """Keeps a `%marks` line in step with points that were changed in nbgrader's toolbar."""

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> Any:
        points = cell.metadata.get("nbgrader", {}).get("points")
        if points is not None:
            cell.source = re.sub(
                r"(?m)^%marks (\S+) \S+( --speed)?$",
                lambda line: magics.marks_line(line[1], points, bool(line[2])),
                cell.source,
            )
        return cell, resources


class SaveAutoGrades(preprocessors.SaveAutoGrades):  # type: ignore[misc]
    """nbgrader's own has no way for a test cell to say that it does not know."""

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> Any:
        super().preprocess_cell(cell, resources, cell_index)
        facts = cell.metadata.get("nbgrader", {})
        results = [o.data for o in cell.get("outputs", ()) if o.output_type == "execute_result"]
        is_known = results and magics.PENDING not in results[0]
        if facts.get("grade") and cell.source.startswith("%marks") and not is_known:
            grade = self.gradebook.find_grade(
                facts["grade_id"], self.notebook_id, self.assignment_id, self.student_id
            )
            grade.auto_score, grade.needs_manual_grade = None, True
            self.gradebook.db.commit()
        return cell, resources


def release_steps() -> list[Any]:
    steps = GenerateAssignment.class_traits()["preprocessors"].default()
    ours = {preprocessors.ClearSolutions: [FollowPoints, ClearSolutions]}
    return [step for stock in steps for step in ours.get(stock, [stock])]


def configure(config: Any, config_file: str) -> None:
    folder = ClassFolder(Path(config_file).parent)
    config.CourseDirectory.root = str(folder.root)
    config.GenerateAssignment.preprocessors = release_steps()
    config.Autograde.autograde_preprocessors = [
        SaveAutoGrades if step is preprocessors.SaveAutoGrades else step
        for step in Autograde.class_traits()["autograde_preprocessors"].default()
    ]
    config.Execute.timeout = _CELL_SECONDS

    def pass_seed(**_: Any) -> None:  # only now, or every notebook of a Jupyter server would get it
        os.environ[magics.SECRET_VARIABLE] = folder.secret

    config.Autograde.pre_convert_hook = pass_seed

import enum
import json
from pathlib import Path
from typing import Annotated

import typer

from autograder import limits
from autograder.findings import CourseError
from autograder.isolation import COMPILER, SIMULATOR, worker


class Device(enum.StrEnum):
    auto = "auto"
    sim = "sim"
    gpu = "gpu"


class Track(enum.StrEnum):
    cuda = "cuda"
    numba = "numba"


def run(
    name: Annotated[str, typer.Argument(metavar="EXERCISE", help="Such as ex03.")],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="By default, the workspace's answer.")
    ] = None,
    track: Annotated[Track | None, typer.Option(help="The language of the answer.")] = None,
    device: Annotated[Device, typer.Option(help="Where to run it.")] = Device.auto,
    seed: Annotated[int, typer.Option(min=0, help="Picks the inputs and the schedule.")] = 0,
    max_steps: Annotated[
        int, typer.Option(min=1, help="Steps that a block may take before it counts as hung.")
    ] = limits.MAX_STEPS,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Grade an answer: its results, races and other faults, and its budgets."""
    worker(SIMULATOR), worker(COMPILER)  # they start while we import
    from course import _catalog, _grade, _terminal
    from course._workspace import Workspace

    exercise, workspace = _catalog.find(name), Workspace.find()
    if file is None and Path(name).suffix and Path(name).is_file():
        file = Path(name)
    own = workspace.answer(exercise, "cuda")
    if file is None and not own.exists():
        raise CourseError(
            f"There is no {own.name} in {workspace.root}. Run `course init` to get the starters, "
            f"or name your file: course grade {exercise.id} FILE"
        )
    with _terminal.working(f"Grading {exercise.id}"):
        report = _grade.grade(
            exercise.id, file or own, track=track, device=device, seed=seed, max_steps=max_steps
        )
    if (file or own).resolve() == own.resolve():
        workspace.record(exercise, report)
    if as_json:
        print(json.dumps(report.to_json(), indent=2))
    else:
        _terminal.show(_terminal.report(report))
    raise typer.Exit(0 if report.passed else 2 if report.score is None else 1)

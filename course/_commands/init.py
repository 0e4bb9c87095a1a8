from pathlib import Path
from typing import Annotated

import typer

from autograder.text import printable


def run(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write them.")] = Path(),
) -> None:
    """Write the starters into a workspace. Files that are there already stay as they are."""
    from course import _catalog
    from course._workspace import Workspace

    workspace, exercises = Workspace.create(folder), _catalog.everything()
    for exercise in exercises:
        for track in exercise.starters:
            verb = "wrote" if workspace.add_starter(exercise, track) else "kept "
            print(verb, printable(str(workspace.answer(exercise, track))))
    where = "" if folder.resolve() == Path.cwd() else f"go to {printable(str(folder))}, "
    first = workspace.answer(exercises[0], "cuda").name
    print(f"\nNext: {where}edit {first}, and run `course grade {exercises[0].id}`.")

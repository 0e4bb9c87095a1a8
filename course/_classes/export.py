"""`course class export`: the gradebook's marks, manual ones included, as rows of a sheet."""

from autograder.findings import CourseError
from course._classes import gradebook, records
from course._classes.assignment import label
from course._classes.folder import ClassFolder
from course._classes.sheets import Row


def rows(folder: ClassFolder, name: str) -> list[Row]:
    assignment = folder.assignment(name)
    with gradebook.opened(folder, assignment) as book:
        everyone = records.everyone(folder, name, book)
    if not everyone:
        raise CourseError(f"Nobody has been graded for {name}. Run `course class grade` first.")
    return [
        Row(
            record.student,
            record.status,
            record.is_late or standing.is_late,
            {label(cell): mark.points for cell, mark in standing.marks.items()},
            standing.total,
            standing.out_of,
        )
        for record, standing in everyone
    ]

"""The instructor's page: how the class did, what it got wrong, and who needs a look."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from course import _html
from course._classes import feedback, marks
from course._classes.assignment import MARKS, Assignment, Part, cell_id, label, role_of
from course._classes.gradebook import Standing
from course._classes.records import Record

_BARS = 10
_MOST_MISTAKES = 8

Everyone = Sequence[tuple[Record, Standing]]
Groups = dict[str, list[Record]]  # by a reason


@dataclass(frozen=True)
class ExerciseSummary:
    part: Part
    full_marks: int
    mistakes: list[tuple[str, list[Record]]]  # the commonest first


@dataclass(frozen=True)
class Distribution:
    totals: list[float]  # those that are known
    out_of: float
    is_partial: bool  # it leaves out speed and the instructor's own cells

    @property
    def median(self) -> float:
        return statistics.median(self.totals)

    @property
    def bars(self) -> list[int]:
        """Students in each tenth of the marks, and last those with all of them."""
        shares = (total / self.out_of if self.out_of else 0 for total in self.totals)
        places = Counter(min(_BARS, int(_BARS * share + 1e-9)) for share in shares)
        return [places[place] for place in range(_BARS + 1)]


@dataclass(frozen=True)
class Overview:
    name: str
    everyone: Everyone
    distribution: Distribution
    exercises: list[ExerciseSummary]
    pending: Groups
    late: list[Record]
    matching: Groups  # by exercise
    passed_over: Groups  # files that could not be read, though no mark depends on them
    strays: Sequence[str]


def of(assignment: Assignment, everyone: Everyone, strays: Sequence[str]) -> Overview:
    pending: Groups = defaultdict(list)
    matching: Groups = defaultdict(list)
    passed_over: Groups = defaultdict(list)
    for record, standing in everyone:
        for reason in dict.fromkeys(_why_pending(record, standing)):
            pending[reason].append(record)
        for problem in record.problems if record.status != "unreadable" else ():
            passed_over[problem].append(record)
        for exercise in (name for name, note in record.notes.items() if note.matches_solution):
            matching[exercise].append(record)
    return Overview(
        assignment.name,
        everyone,
        _distribution(assignment, [standing for _, standing in everyone]),
        [_summary(part, everyone) for part in assignment.parts],
        dict(pending),
        [record for record, standing in everyone if record.is_late or standing.is_late],
        dict(sorted(matching.items())),
        dict(passed_over),
        strays,
    )


def page(overview: Overview) -> bytes:
    return _html.page("overview.html", overview=overview, address=feedback.address, label=label)


def _distribution(assignment: Assignment, standings: list[Standing]) -> Distribution:
    """Where speed or a written question is pending, the known totals are only the worst ones."""
    ours = {cell_id(part.exercise.id, MARKS) for part in assignment.parts}
    narrowed = [replace(s, marks={c: s.marks[c] for c in ours & {*s.marks}}) for s in standings]
    whole, partial = (
        [s.total for s in kind if s.total is not None] for kind in (standings, narrowed)
    )
    if len(partial) > len(whole) and narrowed[0].out_of:
        return Distribution(partial, narrowed[0].out_of, is_partial=True)
    return Distribution(whole, standings[0].out_of, is_partial=False)


def _why_pending(record: Record, standing: Standing) -> Iterator[str]:
    for cell in (cell for cell, mark in standing.marks.items() if mark.points is None):
        exercise, _ = role_of(cell)
        if not (note := record.notes.get(exercise)):
            yield f"{label(cell)}: To be marked in the formgrader."
        elif note.remark == marks.NO_GPU:
            yield note.remark
        elif record.status == "unreadable" and not note.faults and record.problems:
            yield " ".join(record.problems)
        else:
            yield f"{exercise}: {note.remark or 'Grade again.'}"


def _summary(part: Part, everyone: Everyone) -> ExerciseSummary:
    name, full_marks = part.exercise.id, 0
    mistakes: Groups = defaultdict(list)
    for record, standing in everyone:
        mark, note = standing.marks.get(cell_id(name, MARKS)), record.notes.get(name)
        if not mark or mark.points is None:
            continue
        # All of an exercise's points may be for speed.
        full_marks += mark.points >= mark.out_of if mark.out_of else bool(note and note.share == 1)
        if note:
            is_blank = note.remark and mark.points == note.share == 0
            blank = [note.remark.rstrip(".")] if is_blank else []
            for mistake in note.faults or blank:
                mistakes[mistake[:1].upper() + mistake[1:]].append(record)
    commonest = sorted(mistakes.items(), key=lambda item: (-len(item[1]), item[0]))
    return ExerciseSummary(part, full_marks, commonest[:_MOST_MISTAKES])

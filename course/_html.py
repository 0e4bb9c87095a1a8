from pathlib import Path

from autograder.report import Report
from course import _terminal


def fragment(report: Report) -> str:
    return _terminal.as_html(_terminal.report(report))


def write(report: Report, path: Path) -> None:
    path.write_text(fragment(report), encoding="utf-8")

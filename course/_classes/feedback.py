"""One student's feedback: a page that stands alone, and names nobody else."""

from course import _html
from course._classes.assignment import label
from course._classes.gradebook import Standing
from course._classes.marking import Outcome


def address(student: str) -> str:
    """From the overview."""
    return f"feedback/{student}.html"


def page(assignment: str, outcome: Outcome, standing: Standing) -> bytes:
    return _html.page(
        "feedback.html", assignment=assignment, outcome=outcome, standing=standing, label=label
    )

"""Three exercises' Python files get the verdicts that they claim."""

import re

import pytest
from numba_support import FEW_STEPS, faults
from support import ROOT


def files(pattern):
    paths = sorted(ROOT.glob(pattern))
    ids = ["/".join(path.relative_to(ROOT).parts[1:]) for path in paths]
    return pytest.mark.parametrize("path", paths, ids=ids)


@files("solutions/ex0[239]_*/solution.py")
def test_a_solution_has_no_fault(path):
    assert [*faults(path.parent.name, path.read_text(encoding="utf-8"))] == []


@files("exercises/ex0[239]_*/starter.py")
def test_a_starter_runs_and_is_wrong(path):
    assert next(faults(path.parent.name, path.read_text(encoding="utf-8"))) == "wrong-result"


@files("solutions/ex0[239]_*/wrong/*.py")
def test_a_wrong_answer_gets_the_finding_that_it_names(path):
    source = path.read_text(encoding="utf-8")
    kind = re.match(r"# Expect ([a-z-]+): \S", source)[1]
    options = {"max_steps": FEW_STEPS} if kind == "hang" else {}
    assert kind in faults(path.parent.parent.name, source, **options)

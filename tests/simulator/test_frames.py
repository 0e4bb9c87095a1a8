"""Where a function's local variables lie."""

import pytest

from autograder.ptx.declarations import CType, Declaration
from autograder.simulator.lowering.frames import Depot


@pytest.mark.parametrize("offset", [4, 8, 16, 40, 48])
def test_a_temporary_after_a_narrow_variable_keeps_its_alignment(offset):
    short = Declaration("s", CType("int", "short", 2), 1)
    local = Depot(64, [(0, short), (34, short)], is_per_call=False).at(offset)
    assert local.variable.declaration != short
    assert local.offset % 16 == offset % 16

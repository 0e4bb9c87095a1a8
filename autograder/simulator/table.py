"""The table of operations that the simulator can run. `instructions/` fills it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autograder.simulator.codegen.lane import Lane
    from autograder.simulator.lowering.graph import Op

Handler = Callable[["Lane", "Op"], None]

INSTRUCTIONS: dict[str, list[Handler]] = {}  # the first that does not decline generates the code
PLAIN: set[str] = set()  # opcodes that PTX may spell as they are; the rest are lowering's own
PURE: set[str] = set()  # opcodes that can be dropped if nothing reads their results


class Unsupported(Exception):
    """Valid PTX that we cannot run. Its message, if it has one, names what."""

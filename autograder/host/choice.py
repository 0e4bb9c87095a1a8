"""Chooses how a program or script is run."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

from autograder.findings import CourseError
from autograder.host.invocation import Invocation


@dataclass(frozen=True)
class Way:
    device: str  # "sim" or "gpu"
    run: Callable[[Invocation], int]
    gpu: str = ""  # its name


def choose(invocation: Invocation, device: str) -> Way:
    """Raises `CourseError` if `device` is "gpu" and none can be used."""
    if device == "gpu":
        raise CourseError("Whole programs run on the simulator only. Leave out --device.")
    module = "script" if invocation.is_script else "simulated"
    return Way("sim", importlib.import_module(f"autograder.host.{module}").run)

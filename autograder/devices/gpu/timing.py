"""When to stop timing, and what the samples come to."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

WARM_UP_SECONDS = 0.2  # for an idle GPU to raise its clocks
MEASURE_SECONDS = 1.5  # then we report what we have, with its spread
FEWEST_ROUNDS = 12  # quartiles of fewer say little
MOST_ROUNDS = 1000
QUIET_SPREAD = 0.01

Sampler = Callable[[], float]  # runs once, and returns the GPU's milliseconds


@dataclass(frozen=True)
class Measurement:
    median_ms: float
    spread: float  # between the quartiles, as a share of the median
    samples: int
    solution_ms: float
    ratio: float  # of the answer's time to the solution's


def measure(
    answer: Sampler, solution: Sampler, clock: Callable[[], float] = time.monotonic
) -> Measurement:
    """Times the two in turns, so that a drifting clock rate affects both alike."""
    warm_at = clock() + WARM_UP_SECONDS
    while True:
        answer(), solution()
        if clock() >= warm_at:
            break
    ours: list[float] = []
    theirs: list[float] = []
    deadline = clock() + MEASURE_SECONDS
    while len(ours) < MOST_ROUNDS:
        turns = [(answer, theirs), (solution, ours)]
        for sampler, samples in turns[:: -1 if len(ours) % 2 else 1]:  # neither is always first
            samples.append(sampler())
        is_quiet = (
            len(ours) >= FEWEST_ROUNDS and max(_spread(ours), _spread(theirs)) <= QUIET_SPREAD
        )
        if is_quiet or clock() >= deadline:
            break
    ratio = statistics.median(a / b for a, b in zip(theirs, ours, strict=True))
    median = statistics.median
    return Measurement(median(theirs), _spread(theirs), len(theirs), median(ours), ratio)


def _spread(samples: Sequence[float]) -> float:
    if len(samples) < 2:
        return 0.0
    low, middle, high = statistics.quantiles(samples, method="inclusive")
    return (high - low) / middle

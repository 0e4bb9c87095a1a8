"""Compares what a kernel left in its arrays with the reference."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from autograder.exercise import Close
from autograder.findings import Finding
from autograder.jobs import Array, Job


def wrong_results(
    job: Job, got: Mapping[str, Array], expected: Mapping[str, Any]
) -> Iterator[Finding]:
    for name, before in job.arrays.items():
        if name in expected:
            want = expected[name] if isinstance(expected[name], Close) else Close(expected[name], 0)
            yield from _compare(name, got[name], want, before if name in job.outputs else None)
        elif got[name].tobytes() != before.tobytes():
            first, element = _first(name, _differs(got[name], before))
            message = (
                f"{element} was {before[first]} and is now {got[name][first]}. {name} is an input: "
                "the kernel must leave it as it is."
            )
            yield Finding("wrong-result", f"{name} was changed", message)


def _compare(name: str, got: Array, want: Close, poison: Array | None) -> Iterator[Finding]:
    values = np.reshape(want.values, got.shape)
    with np.errstate(invalid="ignore"):
        wrong = got != values
        if got.dtype.kind == "f":
            wrong &= ~(np.abs(got - values) <= want.tolerance) & ~(np.isnan(got) & np.isnan(values))
    if not wrong.any():
        return
    first, element = _first(name, wrong)
    extent = _extent(name, wrong)
    if poison is not None and not _differs(got, poison)[first]:
        message = (
            f"{element} was never written; it should be {values[first]:.7g}. {extent} "
            "Does every element have a thread that stores it?"
        )
    else:
        message = f"{element} is {got[first]:.7g}, but should be {values[first]:.7g}. {extent}"
    yield Finding("wrong-result", f"wrong values in {name}", message.strip())


def _differs(one: Array, other: Array) -> Array:
    """Bit for bit, so that a NaN equals itself."""
    return np.asarray((one[..., None].view(np.uint8) != other[..., None].view(np.uint8)).any(-1))


def _first(name: str, mask: Array) -> tuple[tuple[int, ...], str]:
    index = tuple(map(int, np.unravel_index(np.argmax(mask), mask.shape)))
    if len(index) == 2:
        return index, f"Row {index[0]}, column {index[1]} of {name}"
    return index, name + "".join(f"[{i}]" for i in index)


def _extent(name: str, wrong: Array) -> str:
    """Where the wrong elements lie, which often says why."""
    count, size = int(wrong.sum()), wrong.size
    if count == size:
        return f"All {size:,} elements are wrong." if size > 1 else ""
    if wrong.reshape(-1)[-count:].all():
        last = "last element is" if count == 1 else f"last {count:,} of {size:,} elements are"
        return f"The {last} wrong, and no other."
    return f"{count:,} of the {size:,} elements of {name} {'is' if count == 1 else 'are'} wrong."

"""A student's own `launch` function, in place of the exercise's."""

from collections.abc import Iterator
from dataclasses import replace

from autograder import limits, replies
from autograder.exercise import Case, Exercise
from autograder.findings import Finding, KernelError
from autograder.isolation import LAUNCHER, ChildDied, Nonsense, Overrun, Worker
from autograder.jobs import Job
from autograder.launches import Launch


class StudentLaunch:
    def __init__(self, exercise: Exercise, text: str) -> None:
        self._exercise, self._text, self._child = exercise, text, Worker(LAUNCHER)

    def applied_to(self, job: Job, case: Case) -> Job:
        try:
            reply = self._child.call(
                limits.LAUNCH_SECONDS,
                source=self._text,
                kernels=[*self._exercise.kernels],
                shapes={name: array.shape for name, array in job.arrays.items()},
                sizes=case.sizes,
            )
            launches = replies.launches(reply, self._exercise.kernels, job)
        except Overrun as overrun:
            message = f"launch() was stopped at its limit of {overrun}. Does its loop end?"
            raise KernelError(Finding("limit", "launch does not finish", message)) from None
        except Nonsense:
            message = "The launch file sent the grader something other than its launches."
            raise KernelError(Finding("crash", "launch failed", message)) from None
        except ChildDied:
            message = "The launch file ended its process before launch() had returned."
            raise KernelError(Finding("crash", "launch failed", message)) from None
        if not launches:
            message = "launch() returned without launching a kernel."
            raise KernelError(Finding("bad-answer", "nothing is launched", message))
        return replace(job, launches=launches, is_own_launch=False)

    def close(self) -> None:
        self._child.close()


def forgotten_round_up(launches: list[Launch], case: Case) -> Iterator[Finding]:
    """For a case that went wrong: whether a grid's size is a division that was rounded down."""
    for launch in launches[:1]:
        for axis, blocks, threads in zip(
            "xyz", _sizes(launch.grid), _sizes(launch.block), strict=False
        ):
            if threads < 1:
                return
            # A grid that is one size rounded up may well be right, whatever the others are.
            fits = {-(-size // threads) for size in case.sizes.values() if size % threads}
            for name, size in case.sizes.items():
                if size % threads and blocks == size // threads and blocks not in fits:
                    message = (
                        f"The launch has {blocks:,} blocks of {threads:,} threads along {axis}, "
                        f"which cover {blocks * threads:,} of {name} = {size:,}. The division must "
                        f"round up: ({name} + {threads - 1}) // {threads}."
                    )
                    yield Finding("bad-launch", "too few blocks", message, case=str(case))
                    return


def _sizes(given: object) -> list[int]:
    sizes = given if isinstance(given, tuple | list) else [given]
    return [*sizes] if all(isinstance(size, int) for size in sizes) else []

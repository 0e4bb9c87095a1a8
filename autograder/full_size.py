"""The GPU's part in grading: the full-size case, checked and then timed against our solution."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from autograder.devices.gpu.facts import Binary, Properties
from autograder.devices.gpu.remote import Gpu
from autograder.devices.gpu.timing import Measurement
from autograder.exercise import Case, Exercise, call_with
from autograder.findings import CourseError, KernelError
from autograder.jobs import Job, Result
from autograder.report import Timing
from autograder.runs import Run
from autograder.tracks import Answer, CudaAnswer

_FIRST_STREAM = 1000  # of random numbers; the simulated cases take theirs from 0 on


def run_and_time(
    exercise: Exercise, case: Case, answer: Answer, gpu: Gpu, seed: int
) -> tuple[list[Run], Timing | None]:
    """There is a timing only if every run was right."""
    jobs = _fresh_jobs(exercise, case, seed)
    job, where = next(jobs), " on the GPU"
    try:
        binary = answer.compile_for(gpu.properties, job)
        first = Run.compared(exercise, case, job, gpu.run(binary, job), where)
        if not first.is_right:
            return [first], None
        job = next(jobs)
        measurement, result = gpu.time(binary, _solution(exercise, gpu.properties, job), job)
    except KernelError as error:
        return [Run.compared(exercise, case, job, Result(error.findings), where)], None
    timed = Run.compared(exercise, case, job, result, ", timed")
    if not timed.is_right:
        return [first, timed], None
    return [first], _timing(exercise, case, job, gpu.properties, measurement)


def _fresh_jobs(exercise: Exercise, case: Case, seed: int) -> Iterator[Job]:
    for stream in (_FIRST_STREAM, _FIRST_STREAM + 1):
        yield Job.for_case(exercise, case, np.random.default_rng([seed, stream]))


def _solution(exercise: Exercise, gpu: Properties, job: Job) -> Binary:
    path = exercise.folder.parent.with_name("solutions") / exercise.folder.name / "solution.cu"
    text = path.read_text(encoding="utf-8")
    try:
        return CudaAnswer(exercise, text).compile_for(gpu, job)
    except KernelError as error:
        raise CourseError(f"The exercise's own solution does not compile: {error}") from None


def _timing(
    exercise: Exercise, case: Case, job: Job, gpu: Properties, measured: Measurement
) -> Timing:
    if exercise.flops:
        work, unit, peak = call_with(exercise.flops, **case.sizes), "GFLOP/s", gpu.peak_gflop_per_s
    else:  # each array is read or written once, at the least
        work, unit, peak = job.size, "GB/s", gpu.peak_gb_per_s
    rate = work / measured.median_ms / 1e6
    return Timing(gpu.name, str(case), **asdict(measured), rate=rate, peak=peak, unit=unit)

"""Grades an answer. Children compile and run it; the references and the verdict stay here."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from autograder import full_size, limits, scoring, source
from autograder.devices.gpu.remote import Gpu, NoGpu, open_gpu, require_gpu
from autograder.exercise import Case, Exercise
from autograder.findings import CourseError, KernelError, errors_among
from autograder.jobs import Job
from autograder.report import Report
from autograder.runs import Run
from autograder.tracks import TRACKS, Answer

DEVICES = ("auto", "sim", "gpu")


@dataclass(frozen=True)
class Settings:
    track: str = "cuda"
    device: str = "auto"
    seed: int = 0
    max_steps: int = limits.MAX_STEPS


def grade(exercise: Exercise, submission: Path | str, settings: Settings) -> Report:
    """Takes a file or source text. Raises `CourseError` only if the fault is not the answer's."""
    kernel, track = next(iter(exercise.kernels)), settings.track
    report = Report(exercise.id, kernel, False, 0.0, [], settings.seed, track=track)
    gpu = _required_gpu() if settings.device == "gpu" else None
    try:
        text = source.clean(source.read(submission) if isinstance(submission, Path) else submission)
        report = replace(report, source=text)
        with contextlib.closing(TRACKS[track](exercise, text)) as answer:
            report = _run(
                exercise, answer, replace(report, compiler=answer.compiler), settings, gpu
            )
    except KernelError as error:
        score = 0.0 if scoring.is_checked(error.findings) else None
        return replace(report, findings=[*error.findings], score=score)
    is_untouched = not report.passed and report.score and is_starter(exercise, track, text)
    return replace(report, score=0.0) if is_untouched else report


def is_starter(exercise: Exercise, track: str, text: str) -> bool:
    """Whether `text` differs from the starter only in comments and spacing."""
    starter = exercise.starters[track].read_text(encoding="utf-8")
    return source.code_only(text).split() == source.code_only(starter).split()


def _required_gpu() -> Gpu:
    try:
        return open_gpu()
    except CourseError as error:
        raise CourseError(f"No GPU can be used. {error} `course doctor` says more.") from None


def _run(
    exercise: Exercise, answer: Answer, report: Report, settings: Settings, gpu: Gpu | None
) -> Report:
    cases = exercise.cases
    jobs = [
        Job.for_case(exercise, case, np.random.default_rng([settings.seed, index]))
        for index, case in enumerate(cases)
    ]
    largest = max(range(len(jobs)), key=lambda index: jobs[index].size)
    simulated = list(_simulate(exercise, answer, cases, jobs, largest, settings))
    on_gpu: list[Run] = []
    try:
        if settings.device == "sim":
            reason = "The simulator was asked for."
        elif not jobs[largest].arrays:
            reason = "This exercise only prints, so there is nothing to time."
        elif errors_among(finding for run in simulated for finding in run.findings):
            require_gpu()
            reason = "The GPU is used only once the simulator finds no fault."
        else:
            gpu = gpu or open_gpu()
            case = exercise.full_size or cases[largest]
            on_gpu, timing = full_size.run_and_time(exercise, case, answer, gpu, settings.seed)
            report = replace(report, device="gpu", timing=timing)
            reason = f"There is a working {gpu.properties.name} (sm_{gpu.properties.sm})."
    except CourseError as error:
        if settings.device == "gpu":
            raise
        reason = str(error) if isinstance(error, NoGpu) else f"{error} See `course doctor`."
    return scoring.judge(exercise, replace(report, device_reason=reason), cases, simulated, on_gpu)


def _simulate(
    exercise: Exercise,
    answer: Answer,
    cases: Sequence[Case],
    jobs: Sequence[Job],
    largest: int,
    settings: Settings,
) -> Iterator[Run]:
    """Stops after a case that does not finish: the others would only take as long to say so."""
    for index, (case, job) in enumerate(zip(cases, jobs, strict=True)):
        result = answer.simulate(job, settings.seed, settings.max_steps, count=index == largest)
        yield Run.compared(exercise, case, job, result)
        if result.arrays is None or any(finding.kind == "hang" for finding in result.findings):
            return

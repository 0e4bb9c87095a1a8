"""Grades an answer. Children compile and run it; the references and the verdict stay here."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from autograder import limits, source, toolchain
from autograder.comparison import wrong_results
from autograder.exercise import Case, Exercise, call_with
from autograder.findings import Finding, KernelError, errors_among, in_reading_order
from autograder.isolation import SIMULATOR, Overrun, worker
from autograder.jobs import Job, Result
from autograder.report import BudgetResult, CaseResult, Report, totals

# A score builds up: right results, then no check objects, then within budget.
_FOR_RESULTS, _FOR_SOUNDNESS = 0.4, 0.7
_MOST_OUTPUT = 10_000  # characters of the kernel's printing that a report keeps


@dataclass(frozen=True)
class _Run:
    case: Case
    result: Result
    findings: list[Finding]  # the checks' and the comparison's
    is_right: bool


def grade(
    exercise: Exercise, answer: Path | str, seed: int = 0, max_steps: int = limits.MAX_STEPS
) -> Report:
    """`answer` is a file, or source text. Raises `CourseError` only if the fault is not in it."""
    kernel = next(iter(exercise.kernels))
    report = Report(exercise.id, kernel, passed=False, score=0.0, findings=[], seed=seed)
    try:
        text = source.clean(source.read(answer) if isinstance(answer, Path) else answer)
        report = replace(report, source=text)
        worker(SIMULATOR)  # it starts while the compiler works
        build = toolchain.build(text)
        report = replace(report, compiler=build.compiler)
        runs = list(_run_cases(exercise, build, seed, max_steps))
    except KernelError as error:
        is_checked = all(finding.kind != "unsupported" for finding in error.findings)
        return replace(report, findings=[*error.findings], score=0.0 if is_checked else None)
    return _judge(exercise, report, runs)


def _run_cases(
    exercise: Exercise, build: toolchain.Build, seed: int, max_steps: int
) -> Iterator[_Run]:
    """Stops after a case that does not finish: the others would only take as long to say so."""
    jobs = [
        Job.for_case(exercise, case, np.random.default_rng([seed, index]))
        for index, case in enumerate(exercise.cases)
    ]
    largest = max(jobs, key=lambda job: job.size)
    for case, job in zip(exercise.cases, jobs, strict=True):
        try:
            answer = worker(SIMULATOR).call(
                limits.SIMULATE_SECONDS * max(1, min(max_steps, 2**62) / limits.MAX_STEPS),
                build=asdict(build),
                signatures=exercise.kernels,
                job=job.pack(),
                seed=seed,
                max_steps=max_steps,
                count=job is largest,
            )
            result = Result.unpack(answer)
        except Overrun as overrun:
            message = f"The kernel was stopped at the limit of {overrun} for one case."
            result = Result((Finding("limit", "too much work", message),))
        wrong: list[Finding] = []
        if result.arrays is not None:
            expected = call_with(exercise.reference, **job.arrays, **case.sizes)
            wrong += wrong_results(job, result.arrays, expected)
        findings = [replace(finding, case=str(case)) for finding in (*result.findings, *wrong)]
        yield _Run(case, result, findings, result.arrays is not None and not wrong)
        if result.arrays is None or any(finding.kind == "hang" for finding in findings):
            return


def _judge(exercise: Exercise, report: Report, runs: list[_Run]) -> Report:
    findings = [finding for run in runs for finding in run.findings]
    is_sound = not errors_among(findings)
    for counted in (run for run in runs if run.result.counters):
        lines: dict[str, Counter[int]] = {}
        for name, counts in (item for launch in counted.result.counters for item in launch.items()):
            lines[name] = lines.get(name, Counter()) + counts
        counters = totals(counted.result.counters)
        budgets = []
        for budget in exercise.budgets:
            most = budget.at_most
            most = most if isinstance(most, int) else call_with(most, **counted.case.sizes)
            budgets.append(used := BudgetResult(budget.counter, counters[budget.counter], most))
            if used.used > most:
                spending = lines.get(budget.counter, Counter())
                findings.append(_over_budget(used, spending, budget.advice, counted.case))
        by_line = {name: dict(sorted(counts.items())) for name, counts in lines.items()}
        report = replace(report, counters=counters, line_counters=by_line, budgets=budgets)

    passed = not errors_among(findings)
    right_share = sum(run.is_right for run in runs) / len(exercise.cases)
    score: float | None = (
        1.0 if passed else _FOR_SOUNDNESS if is_sound else _FOR_RESULTS * right_share
    )
    if any(finding.kind == "unsupported" for finding in findings):
        score = None
    elif not passed and _is_untouched(exercise, report.source):
        score = 0.0
    outcomes = {run.case: _verdict(run) for run in runs}
    shown = next((run for run in runs if errors_among(run.findings)), runs[0])
    return replace(
        report,
        passed=passed,
        score=score and round(score, 3),
        findings=[*in_reading_order(findings)],
        cases=[CaseResult(str(case), outcomes.get(case)) for case in exercise.cases],
        stdout=shown.result.stdout[:_MOST_OUTPUT],
    )


def _verdict(run: _Run) -> bool | None:
    kinds = {finding.kind for finding in errors_among(run.findings)}
    return None if kinds == {"unsupported"} else not kinds


def _over_budget(budget: BudgetResult, lines: Counter[int], advice: str, case: Case) -> Finding:
    line, spent = (lines.most_common(1) or [(0, 0)])[0]
    most = f" Line {line} spends the most, {spent:,}." if line else ""
    message = (
        f"{budget.counter} is {budget.used:,}, and the budget is {budget.at_most:,}.{most} {advice}"
    )
    return Finding("over-budget", "over budget", message, (line,), case=str(case))


def _is_untouched(exercise: Exercise, text: str) -> bool:
    starter = exercise.starters["cuda"].read_text(encoding="utf-8")
    return source.code_only(text).split() == source.code_only(starter).split()

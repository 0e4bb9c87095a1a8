"""From runs to a verdict. A score builds up: right, then sound, then within budget."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from autograder.exercise import Case, Exercise, call_with
from autograder.findings import Finding, errors_among, in_reading_order
from autograder.report import BudgetResult, CaseResult, Report, totals
from autograder.runs import Run

_FOR_RESULTS, _FOR_SOUNDNESS = 0.4, 0.7
_MOST_OUTPUT = 10_000  # characters of the kernel's printing that a report keeps


def judge(
    exercise: Exercise,
    report: Report,
    cases: Sequence[Case],
    simulated: Sequence[Run],
    on_gpu: Sequence[Run],
) -> Report:
    """`simulated` are the first of `cases`, as far as they were run."""
    runs = [*simulated, *on_gpu]
    findings = [finding for run in runs for finding in run.findings]
    is_sound = not errors_among(findings)
    for counted in (run for run in simulated if run.result.counters):
        report, overspent = _with_counters(exercise, report, counted)
        findings += overspent
    passed = not errors_among(findings)
    score = _FOR_RESULTS * sum(run.is_right for run in simulated) / len(cases)
    score = 1.0 if passed else _FOR_SOUNDNESS if is_sound else round(score, 3)
    outcomes = [CaseResult(run.name, _verdict(run)) for run in runs]
    outcomes += [CaseResult(str(case), None) for case in cases[len(simulated) :]]
    shown = next((run for run in simulated if errors_among(run.findings)), simulated[0])
    return replace(
        report,
        passed=passed,
        score=score if is_checked(findings) else None,
        findings=[*in_reading_order(findings)],
        cases=outcomes,
        figures=shown.figures,
        stdout=shown.result.stdout[:_MOST_OUTPUT],
    )


def is_checked(findings: Sequence[Finding]) -> bool:
    return all(finding.kind != "unsupported" for finding in findings)


def _verdict(run: Run) -> bool | None:
    kinds = {finding.kind for finding in errors_among(run.findings)}
    return None if kinds == {"unsupported"} else not kinds


def _with_counters(exercise: Exercise, report: Report, run: Run) -> tuple[Report, list[Finding]]:
    lines: dict[str, Counter[int]] = {}
    for name, counts in (item for launch in run.result.counters for item in launch.items()):
        lines[name] = lines.get(name, Counter()) + counts
    counters, budgets, findings = totals(run.result.counters), [], []
    for budget in exercise.budgets:
        most, used = budget.at_most, counters.get(budget.counter)
        most = most if isinstance(most, int) else call_with(most, **run.case.sizes)
        budgets.append(BudgetResult(budget.counter, used, most))
        if used is not None and used > most:
            line, spent = (lines.get(budget.counter, Counter()).most_common(1) or [(0, 0)])[0]
            where = f" Line {line} spends the most, {spent:,}." if line else ""
            message = (
                f"{budget.counter} is {used:,}, and the budget is {most:,}.{where} {budget.advice}"
            )
            findings.append(Finding("over-budget", "over budget", message, (line,), case=run.name))
    by_line = {name: dict(sorted(counts.items())) for name, counts in lines.items()}
    return replace(report, counters=counters, line_counters=by_line, budgets=budgets), findings

"""One case of an answer, run and compared with the reference."""

from dataclasses import dataclass, replace

from autograder.comparison import wrong_results
from autograder.exercise import Case, Exercise, call_with
from autograder.findings import Finding
from autograder.jobs import Job, Result


@dataclass(frozen=True)
class Run:
    case: Case
    name: str
    result: Result
    findings: list[Finding]  # the device's and the comparison's
    is_right: bool

    @staticmethod
    def compared(
        exercise: Exercise, case: Case, job: Job, result: Result, where: str = ""
    ) -> "Run":
        wrong: list[Finding] = []
        if result.arrays is not None:
            expected = call_with(exercise.reference, **job.arrays, **case.sizes)
            wrong += wrong_results(job, result.arrays, expected, result.stdout)
        name = f"{case}{where}"
        findings = [replace(finding, case=name) for finding in (*result.findings, *wrong)]
        return Run(case, name, result, findings, result.arrays is not None and not wrong)

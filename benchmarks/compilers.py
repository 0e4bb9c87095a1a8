"""Processor time to grade the CUDA solutions under each compiler, warm. Exits 1 on a miss."""

import os
import statistics
import sys
from pathlib import Path

import psutil

import course

SOLUTIONS = sorted((Path(__file__).parent.parent / "solutions").glob("*/solution.cu"))
COMPILERS = ("nvrtc", "clang")
MOST_SECONDS = 2  # for the median solution


def spent():
    """By this process and its children, living or not."""
    me = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (me, *me.children(recursive=True)))


def grade(solution, compiler):
    os.environ["COURSE_COMPILER"] = compiler
    before = spent()
    report = course.grade(solution.parent.name, solution, device="sim")
    if not report.passed:
        sys.exit(f"{solution.parent.name} does not pass under {report.compiler}.")
    return spent() - before


def main():
    for compiler in COMPILERS:
        grade(SOLUTIONS[0], compiler)
    rows = [[grade(solution, compiler) for compiler in COMPILERS] for solution in SOLUTIONS]
    medians = []
    for compiler, times in zip(COMPILERS, zip(*rows, strict=True), strict=True):
        medians.append(median := statistics.median(times))
        ratio = median / medians[0]
        print(f"{compiler}: median {median:.2f} s ({ratio:.1f}×), slowest {max(times):.2f} s")
    sys.exit(max(medians) > MOST_SECONDS)


if __name__ == "__main__":
    main()

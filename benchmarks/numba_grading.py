"""Times `course grade` on each Numba solution, or on those named: numba_grading.py ex02 ex09.

Exits with 1 if one takes longer than its limit.
"""

import sys
import tempfile

from grading import SOLUTIONS, grade

MOST_SECONDS = 10


def main():
    solutions = sorted(SOLUTIONS.glob("*/solution.py"))
    chosen = [s for s in solutions if s.parent.name.startswith(tuple(sys.argv[1:]) or "")]
    if not chosen:
        sys.exit("No exercise of that name has a Numba solution.")
    with tempfile.TemporaryDirectory() as folder:
        print(f"{'first run':30}{grade(chosen[0], folder):5.2f} s")
        times = [grade(solution, folder) for solution in chosen]
    for solution, seconds in zip(chosen, times, strict=True):
        print(f"{solution.parent.name:30}{seconds:5.2f} s")
    sys.exit(max(times) > MOST_SECONDS)


if __name__ == "__main__":
    main()

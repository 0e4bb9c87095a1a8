"""Wall time of `course grade` on each solution, on the very first run and warm. Exits 1 on a miss.

The first run has an empty cache and no bytecode, not even NumPy's or the standard library's.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOLUTIONS = Path(__file__).parent.parent / "solutions"
MOST_FIRST_SECONDS, MOST_WARM_SECONDS, REPEATS = 10, 2, 5


def seconds(command, folder):
    environment = {**os.environ, "COURSE_CACHE": folder, "PYTHONPYCACHEPREFIX": folder}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    subprocess.run([sys.executable, *command], check=True, env=environment, capture_output=True)
    return time.perf_counter() - start


def grade(solution, folder):
    name = solution.parent.name
    return seconds(["-m", "course", "grade", name, solution, "--device", "sim"], folder)


def main():
    with tempfile.TemporaryDirectory() as folder:
        first = grade(SOLUTIONS / "ex03_block_sum" / "solution.cu", folder)
        scale = statistics.median(seconds(["-c", "import numpy"], folder) for _ in range(REPEATS))
        print(f"python -c 'import numpy'  {scale:5.2f} s")
        print(f"first run, ex03           {first:5.2f} s  {first / scale:4.1f}× that")
        held = first <= MOST_FIRST_SECONDS
        for solution in sorted(SOLUTIONS.glob("*/solution.cu")):
            warm = statistics.median(grade(solution, folder) for _ in range(REPEATS))
            print(f"warm, {solution.parent.name:20}{warm:5.2f} s  {warm / scale:4.1f}× that")
            held &= warm <= MOST_WARM_SECONDS
    sys.exit(not held)


if __name__ == "__main__":
    main()

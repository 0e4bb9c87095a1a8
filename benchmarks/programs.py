"""Wall time of `course run` on a small program that uses <iostream>. Exits 1 on a miss.

Nothing of the program is kept between runs: a warm run compiles and links it again.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from grading import seconds

PROGRAM = Path(__file__).parent / "kernels" / "program.cu"
MOST_WARM_SECONDS, REPEATS = 4, 5


def main():
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "course", "run", PROGRAM, "--device", "sim"]
        first = seconds(command, folder)
        scale = statistics.median(seconds(["-c", "import numpy"], folder) for _ in range(REPEATS))
        warm = statistics.median(seconds(command, folder) for _ in range(REPEATS))
    for what, taken in (("first run", first), ("warm", warm)):
        print(f"{what:12}{taken:5.2f} s  {taken / scale:4.1f}× importing NumPy")
    sys.exit(warm > MOST_WARM_SECONDS)


if __name__ == "__main__":
    main()

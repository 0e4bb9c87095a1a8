"""Time and peak memory at ten times the size, each in a fresh process. Exits 1 on a miss.

Needs Linux or macOS, for the peak.
"""

import multiprocessing
import resource
import sys

import workloads

# Matmul's work grows with the cube of its size. `repeat` does more work on the same arrays.
SIZES = {
    "vector_add": (1_600_000, 16_000_000),
    "matmul": (224, 480),
    "reduction": (1_000_000, 10_000_000),
    "histogram": (1_000_000, 10_000_000),
    "collatz": (50_000, 500_000),
    "repeat": (1_000, 10_000),
}
MOST_TIME_RATIO, MOST_REPEAT_MEMORY_RATIO, MOST_MEGABYTES = 13, 1.1, 2000


def measure(name, size):
    seconds = getattr(workloads, name)(size).simulated_seconds(repeats=4)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / 1e6 * (1 if sys.platform == "darwin" else 1024)


def main():
    held = True
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, sizes in SIZES.items():
            (small, low), (large, high) = (pool.apply(measure, (name, size)) for size in sizes)
            print(
                f"{name:11}{sizes[0]:>10,} → {sizes[1]:<11,}{small:7.3f} → {large:.3f} s "
                f"({large / small:4.1f}×){low:7.0f} → {high:.0f} MB",
                flush=True,
            )
            held &= large / small <= MOST_TIME_RATIO and high < MOST_MEGABYTES
            held &= name != "repeat" or high / low <= MOST_REPEAT_MEMORY_RATIO
    sys.exit(not held)


if __name__ == "__main__":
    main()

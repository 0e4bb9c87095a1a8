"""A warm launch with every check on, against Numba's simulator, Oclgrind and plain C.

Needs `pip install numba`, `oclgrind-kernel` (Debian's oclgrind) and `cc`. Exits 1 on a miss.
"""

import ctypes
import functools
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workloads
from workloads import KERNELS, TILE

AGAINST_NUMBA = {"vector_add": 65_536, "matmul": 128, "reduction": 16_384}
AGAINST_NUMBA |= {"histogram": 65_536, "collatz": 65_536}


def row(name, ours, counted, peer, theirs, verdict):
    print(f"{name:20}{ours:9.4f}{counted:12.4f}  {peer:22}{theirs:9.3f}  {verdict}", flush=True)


def faster_than(peer, theirs, work, name, target):
    ours, counted = work.simulated_seconds(), work.simulated_seconds(with_counters=True)
    verdict = (
        f"{theirs / ours:,.0f}× faster ({theirs / counted:,.0f}× with counters), needs {target}×"
    )
    row(name, ours, counted, peer, theirs, verdict)
    return theirs / ours >= target


def against_numba(name, size):
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
    work = getattr(workloads, name)(size)
    kernel = runpy.run_path(str(KERNELS / "numba_kernels.py"))[name][work.grid, work.block]
    theirs = work.seconds(lambda: kernel(*work.arguments), repeats=1)
    return faster_than("Numba's simulator", theirs, work, f"{name} {size}", 200)


def oclgrind_seconds(folder, n):
    buffer = f"<size={4 * n * n} float fill=1>"
    lines = ["matmul.cl", "matmul", f"{n} {n} 1", f"{TILE} {TILE} 1", *[buffer] * 3]
    (folder / "matmul.sim").write_text("\n".join([*lines, f"<size=4 int> {n}", ""]))
    start = time.perf_counter()
    command = ["oclgrind-kernel", "--data-races", "matmul.sim"]
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    assert not done.stderr.strip(), done.stderr
    return time.perf_counter() - start


def against_oclgrind(folder):
    shutil.copy(KERNELS / "matmul.cl", folder)
    start_up = oclgrind_seconds(folder, TILE)  # so that it, too, is timed warm
    theirs = oclgrind_seconds(folder, 128) - start_up
    return faster_than("Oclgrind --data-races", theirs, workloads.matmul(128), "matmul 128", 50)


def against_c(folder):
    library = folder / "matmul.so"
    subprocess.run(
        ["cc", "-O2", "-shared", "-fPIC", KERNELS / "matmul.c", "-o", library], check=True
    )
    work, ratios = workloads.matmul(512), []
    *arrays, n = work.arguments
    ours, counted = work.simulated_seconds(3), work.simulated_seconds(3, with_counters=True)
    for name in ("matmul", "matmul_by_rows"):
        function = ctypes.CDLL(str(library))[name]
        theirs = work.seconds(functools.partial(function, *(a.ctypes for a in arrays), n), 5)
        ratios.append(ours / theirs)
        verdict = f"{ratios[-1]:.1f}× slower ({counted / theirs:.1f}× with counters), at most 50×"
        row("matmul 512", ours, counted, f"C, {name}", theirs, verdict)
    return max(ratios) <= 50


def main():
    if missing := [tool for tool in ("oclgrind-kernel", "cc") if not shutil.which(tool)]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    print(f"{'seconds':20}{'launch':>9}{'+ counters':>12}  peer")
    with tempfile.TemporaryDirectory() as folder:
        held = [against_c(Path(folder)), against_oclgrind(Path(folder))]
    held += [against_numba(name, size) for name, size in AGAINST_NUMBA.items()]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()

"""A stand-in for NVIDIA's driver: the real CuPy runs with no GPU, and launches on our simulator.

It takes effect through environment variables alone, in any Python process that inherits them.

    devices.c      libcuda's answers about the driver and its GPUs; needs no CuPy
    forwarding.c   libcuda's other calls, and CuPy's calls into the CUDA runtime, sent on to Python
    python_path/   a sitecustomize that redirects CuPy, and the Python side of the driver

It proves nothing about timing: events read a made-up clock that counts simulated steps.
All streams are one queue, all GPUs share one memory, and only one host thread may use it.
CuPy's own kernels (arithmetic, `fill`, strided copies) and cubins without -lineinfo do not run.
"""

import atexit
import functools
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

_HERE = Path(__file__).parent

needed = pytest.mark.skipif(
    not (sys.platform == "linux" and shutil.which("cc") and importlib.util.find_spec("cupy")),
    reason="the stand-in driver needs Linux, cc and CuPy",
)


def environment(
    gpus=(("Tesla T4", 75),), driver=(12, 4), init_error=0, log=None, corrupt_after=None
):
    """This process's whole environment, changed to that of a machine with these GPUs.

    `gpus` are names and SMs, `driver` is a CUDA version, and `init_error` is what cuInit returns.
    `log` is a file that gains a line for each call that `read_log` lists.
    Each loaded kernel silently does nothing from its launch number `corrupt_after` on, from 1.
    """
    inherited = {name: text for name, text in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    return inherited | {
        "LD_LIBRARY_PATH": _in_front(_library_folder(), "LD_LIBRARY_PATH"),
        "PYTHONPATH": _in_front(_HERE / "python_path", "PYTHONPATH"),
        "CUPY_CACHE_IN_MEMORY": "1",
        "STAND_IN_GPUS": ";".join(f"{sm} {name}" for name, sm in gpus),
        "STAND_IN_DRIVER": str(1000 * driver[0] + 10 * driver[1]),
        "STAND_IN_INIT_ERROR": str(init_error),
        "STAND_IN_LOG": str(Path(log).absolute()) if log else "",
        "STAND_IN_CORRUPT_AFTER": str(corrupt_after or ""),
    }


def read_log(path):
    """What the driver was handed, in order. Refused modules are listed too.

    {"call": "load", "kind": "cubin" or "ptx", "sm": 75}
    {"call": "launch", "kernel": "add", "grid": [4, 1, 1], "block": [256, 1, 1]}
    {"call": "memset", "bytes": 1024}
    {"call": "record"}
    """
    lines = Path(path).read_text(encoding="utf-8").splitlines() if Path(path).exists() else []
    return [json.loads(line) for line in lines]


def _in_front(folder, variable):
    return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


@functools.cache
def _library_folder():
    """Each test process builds its own, so parallel ones share nothing."""
    folder = Path(tempfile.mkdtemp(prefix="stand-in-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    options = ["-shared", "-fPIC", "-Wall", "-Wl,-soname,libcuda.so.1"]
    subprocess.run(["cc", *options, *_HERE.glob("*.c"), "-o", folder / "libcuda.so.1"], check=True)
    return folder

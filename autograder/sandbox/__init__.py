"""Keeps the children that see a student's text away from everything else on this machine."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_UNPROTECTED = (
    "Until then answers run with your rights: one could read the solutions, the seed, the "
    "gradebook and classmates' work, change your files, and use the network. The limits on time "
    "and memory still hold."
)
prefix: list[str] = []


def problem() -> str | None:
    """Why bubblewrap cannot be used here, the fix, and what is unprotected without it."""
    if sys.platform != "linux":
        return f"bubblewrap exists only for Linux, so grade there if you can. {_UNPROTECTED}"
    if not shutil.which("bwrap"):
        return f"bubblewrap is not installed: run `sudo apt install bubblewrap`. {_UNPROTECTED}"
    trial = subprocess.run([*_command([]), sys.executable, "-c", ""], capture_output=True)
    if trial.returncode:
        said = trial.stderr.decode(errors="replace").strip()
        return f"bubblewrap cannot make a sandbox here ({said}). {_UNPROTECTED}"
    return None


def confine(hidden: Sequence[Path]) -> None:
    """From now on, this process's children run in a sandbox, to which `hidden` is unseen."""
    if not problem():
        prefix[:] = _command(hidden)


def _command(hidden: Sequence[Path]) -> list[str]:
    from autograder.sandbox import mounts

    return [
        *("bwrap", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--clearenv"),
        *("--setenv", "PYTHONPATH", os.environ.get("PYTHONPATH", "")),
        *("--setenv", "OPENBLAS_NUM_THREADS", "1", "--setenv", "HOME", "/tmp"),
        *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--chdir", "/tmp"),
        *mounts.arguments(mounts.shown(), hidden),
    ]

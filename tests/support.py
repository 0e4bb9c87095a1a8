"""What many tests share."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def solution(exercise, suffix=".cu"):
    [path] = ROOT.glob(f"solutions/{exercise}_*/solution{suffix}")
    return path.read_text(encoding="utf-8")


def edit(source, old, new):
    assert source.count(old) == 1, f"{old!r} must occur once"
    return source.replace(old, new)


def line_of(source, text):
    [number] = [n for n, line in enumerate(source.split("\n"), 1) if text in line]
    return number


def kinds(report, severity="error"):
    return {finding.kind for finding in report.findings if finding.severity == severity}


def only(report, kind):
    """The one finding of that kind."""
    [finding] = [finding for finding in report.findings if finding.kind == kind]
    return finding


def run_course(*arguments, cwd, env=None):
    """Runs the command as a user does. It may fail, but never with a traceback."""
    done = subprocess.run(
        [sys.executable, "-m", "course", *map(str, arguments)],
        cwd=cwd,
        env=env,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def course_json(*arguments, cwd, env=None):
    return json.loads(run_course(*arguments, "--json", cwd=cwd, env=env).stdout)

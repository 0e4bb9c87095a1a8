"""Runs a function in a child process that can be killed. Only plain data crosses.

A message is a line of JSON followed by the bytes that the JSON refers to. Nothing is pickled.
Children are spawned and watched from outside, which works alike on Linux, macOS and Windows.
"""

import contextlib
import functools
import importlib
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import weakref
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import psutil

from autograder import limits, sandbox
from autograder.findings import CourseError, KernelError, findings_from

COMPILER = "autograder.toolchain.compiler"
SIMULATOR = "autograder.devices.simulator_process"
NUMBA = "autograder.numba_track.process"
NUMBA_COMPILER = "autograder.numba_track.compiling"
LAUNCHER = "autograder.launch_process"
GPU = "autograder.devices.gpu.process"

_POLL_SECONDS = 0.05
_PATIENCE = 5  # wall seconds allowed per processor second, for a child that blocks
_START_SECONDS = 600  # starting is our own work, and on a first run includes compiling the checks
# -P keeps a student's own numpy.py or random.py from standing in for the real one.
_START = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from autograder.isolation import serve; serve(sys.argv[2])"
)


class Overrun(Exception):
    """The child ran past a limit and was killed. The message names the limit."""

    def __init__(self, limit: str, is_of_memory: bool = False) -> None:
        super().__init__(limit)
        self.is_of_memory = is_of_memory


class ChildDied(CourseError):
    """The child ended without an answer."""


class Worker:
    """A child that imports `module` and answers calls to its `handle` function.

    It starts at once, so that its imports overlap the parent's work, and again after it is killed.
    A supervisor is trusted: it has no sandbox and no limit on memory, its seconds pass on the wall,
    and its own children end with it.
    """

    def __init__(self, module: str, is_supervisor: bool = False) -> None:
        self._module, self._is_supervisor = module, is_supervisor
        # A GPU's time passes on the wall, and its libraries alone take a gigabyte.
        self._patience = 1 if module == GPU else _PATIENCE
        self._memory_bytes = limits.GPU_CHILD_BYTES if module == GPU else limits.CHILD_MEMORY_BYTES
        if is_supervisor:
            self._patience, self._memory_bytes = 1, sys.maxsize
        self._lock = threading.Lock()
        self._start()

    def call(self, seconds: float, **request: Any) -> Any:
        """`handle(**request)`, given `seconds` of processor time."""
        with self._lock:
            if not self._stop.alive or self._owner != os.getpid() or self._child.poll() is not None:
                self._start()
            try:
                if not self._ready:
                    self._await_start()
                with contextlib.suppress(OSError):  # a dead child shows when we wait for it
                    _send(self._requests, request)
                reply = self._await(seconds)
            except BaseException:
                self.close()
                raise
        return _unwrap(reply)

    def close(self) -> None:
        self._stop()

    def _start(self) -> None:
        root = Path(__file__).parent.parent
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by _kill)
        prefix = [] if self._is_supervisor or self._module == GPU else sandbox.prefix
        self._child = subprocess.Popen(
            [*prefix, sys.executable, "-P", "-c", _START, str(root), self._module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._child.stdin and self._child.stdout
        self._requests = self._child.stdin
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._ready = False
        self._owner = os.getpid()
        self._stop = weakref.finalize(self, _kill, self._child, self._log, self._owner)
        arguments = (self._child.stdout, self._replies)
        threading.Thread(target=_forward, args=arguments, daemon=True).start()

    def _await_start(self) -> None:
        try:
            _unwrap(self._await(_START_SECONDS))
        except Overrun as overrun:
            raise CourseError(f"The grader did not start within {overrun}.") from None
        except ChildDied as death:  # so that no caller can take it for the answer's doing
            raise CourseError(str(death)) from None
        self._ready = True

    def _await(self, seconds: float) -> Any:
        deadline = time.monotonic() + seconds * self._patience
        spent_before, _ = self._usage()
        while True:
            with contextlib.suppress(queue.Empty):
                reply = self._replies.get(timeout=_POLL_SECONDS)
                if reply is None:
                    raise ChildDied(self._last_words())
                return reply
            spent, memory = self._usage()
            if memory > self._memory_bytes:
                raise Overrun(
                    f"{self._memory_bytes / limits.GIB:g} GiB of memory", is_of_memory=True
                )
            if spent - spent_before > seconds or time.monotonic() > deadline:
                raise Overrun(f"{seconds:g} seconds")

    def _usage(self) -> tuple[float, int]:
        """Processor seconds and resident bytes."""
        try:
            family = _family(self._child)
            return (
                sum(sum(process.cpu_times()[:2]) for process in family),
                sum(process.memory_info().rss for process in family),
            )
        except psutil.Error:
            return 0, 0

    def _last_words(self) -> str:
        status = self._child.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        said = f": {lines[-1][:300]}" if lines else ""
        return f"The grader's child process ended with status {status}{said}."


@functools.cache
def worker(module: str) -> Worker:
    """This process's worker for `module`, which stays warm between calls."""
    return Worker(module)


def serve(module: str) -> None:
    """The child's main function."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever else reads or prints in this process must not touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent decides
    handle = importlib.import_module(module).handle
    _send(replies, {"value": None})
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        _forward(requests, inbox)
        os._exit(0)  # the parent is gone, so stop even in mid-call

    threading.Thread(target=listen, daemon=True).start()
    while (request := inbox.get()) is not None:
        try:
            reply = {"value": handle(**request)}
        except KernelError as error:
            reply = {"findings": [asdict(finding) for finding in error.findings]}
        except CourseError as error:
            reply = {"error": str(error)}
        except Exception as error:
            reply = {"error": describe_failure(error)}
        _send(replies, reply)


def describe_failure(error: BaseException) -> str:
    """One line on a bug of ours, with enough in it for a bug report."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        "The grader itself failed, which says nothing about your answer: "
        f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})."
    )


def _unwrap(reply: Any) -> Any:
    if "findings" in reply:
        raise KernelError(*findings_from(reply["findings"]))
    if "error" in reply:
        raise CourseError(reply["error"])
    return reply["value"]


def _family(child: subprocess.Popen[bytes]) -> list[psutil.Process]:
    """In a Windows venv, python.exe is only a launcher, and its own child does the work."""
    process = psutil.Process(child.pid)
    has_more = sys.platform == "win32" or sandbox.prefix
    return [process, *(process.children(recursive=True) if has_more else ())]


def _kill(child: subprocess.Popen[bytes], log: IO[bytes], owner: int) -> None:
    if owner != os.getpid():  # we are a fork of the process that the child belongs to
        return
    if child.poll() is None:
        with contextlib.suppress(psutil.Error):
            for process in _family(child)[1:]:
                process.kill()
        child.kill()
    child.wait()
    log.close()
    with contextlib.suppress(OSError):
        assert child.stdin
        child.stdin.close()


def _send(pipe: IO[bytes], message: Any) -> None:
    attachments: list[bytes] = []

    def attach(data: bytes) -> dict[str, int]:
        attachments.append(data)
        return {"$bytes": len(data)}

    pipe.write(json.dumps(message, default=attach).encode() + b"\n")
    pipe.writelines(attachments)
    pipe.flush()


def _forward(pipe: IO[bytes], inbox: queue.SimpleQueue[Any]) -> None:
    """Puts each message from `pipe` in `inbox`, and None when the pipe ends or holds nonsense."""

    def detach(fields: dict[str, Any]) -> Any:
        return pipe.read(fields["$bytes"]) if "$bytes" in fields else fields

    with contextlib.suppress(OSError, ValueError), pipe:
        while line := pipe.readline():
            inbox.put(json.loads(line, object_hook=detach))
    inbox.put(None)

"""`course class grade --cluster`, on a Dask cluster of our own on loopback."""

import json
import socket
import subprocess
import sys
import time

import distributed
import pytest
from classroom import ADD, Classroom
from support import edit

from course import CourseError
from course._classes import cluster

WORKER = [sys.executable, "-m", "distributed.cli.dask_worker", "--host", "127.0.0.1"]
WORKER += ["--no-nanny", "--no-dashboard", "--nthreads", "1"]


@pytest.fixture
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, **options) as local:
        yield local


@pytest.fixture
def add_worker(scheduler, tmp_path):
    workers = []

    def add():
        workers.append(subprocess.Popen([*WORKER, scheduler.scheduler_address], cwd=tmp_path))
        return workers[-1]

    yield add
    for worker in workers:
        worker.kill()
        worker.wait()


def test_a_worker_lost_midway_costs_no_mark(tmp_path, scheduler, add_worker):
    room = Classroom(tmp_path, "ex02")
    for number in range(32):
        text = edit(ADD, "+ b[i]", "- b[i]") if number % 4 == 0 else ADD
        room.hand_in(f"s{number:02}", f"{text}// {number}\n", "add.cu")
    doomed, _ = add_worker(), add_worker()
    scheduler.wait_for_workers(2, timeout=120)
    with room.start_grading("--cluster", scheduler.scheduler_address) as grading:
        while len(room.results()) < 3:
            assert grading.poll() is None, grading.stderr.read()
            time.sleep(0.02)
        doomed.kill()
        assert len(room.results()) < 32
        output, errors = grading.communicate(timeout=300)
    assert grading.returncode == 0 and "Traceback" not in errors, errors
    assert [row["scores"]["ex02"] for row in json.loads(output)] == [0, 1, 1, 1] * 8
    before = room.results()
    room.grade()
    assert room.results() == before  # this machine takes the cluster's results for its own


def test_a_cluster_that_cannot_grade_says_why(tmp_path, scheduler, add_worker, monkeypatch):
    room = Classroom(tmp_path, "ex02")
    room.hand_in("ada", ADD, "add.cu")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 1)
    with socket.socket() as deaf, pytest.raises(CourseError, match="No Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        room.grade("--cluster", f"127.0.0.1:{deaf.getsockname()[1]}")
    with pytest.raises(CourseError, match="unknown address scheme"):
        room.grade("--cluster", "http://127.0.0.1:1")
    monkeypatch.undo()
    monkeypatch.setattr(cluster, "grader_version", lambda: "another")
    add_worker()
    warnings = []
    with pytest.raises(CourseError, match="no worker that can grade"):
        cluster.Cluster(scheduler.scheduler_address, None, [], False, warnings.append)
    assert "another version" in warnings[-1]

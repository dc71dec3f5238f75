"""`t2 bench --scheduler`, on real Dask workers that listen on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from support import records_in, require, t2_here, typed, wait_for
from t2.formats.results import cell_of
from t2.toolchain.build import ensure_built
from t2.toolchain.catalogue import all_backends

PROGRAMS = Path(sys.executable).parent


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and two workers with two threads each."""
    with ExitStack() as stack:

        def start(*words):
            command = [
                PROGRAMS / "dask",
                *words,
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        def address():
            with suppress(FileNotFoundError, ValueError):
                return json.loads((tmp_path / "scheduler").read_text())["address"]

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler")
        found = wait_for(address)
        yield found, [psutil.Process(start("worker", found, "--no-nanny", "--nthreads", "2").pid) for _ in range(2)]


def test_every_cell_is_run_once_though_a_worker_is_killed_in_one(cluster, tmp_path):
    require("tfhe")
    (address, workers), runner = cluster, str(ensure_built(all_backends()["tfhe"]))

    def runners(worker):
        with suppress(psutil.Error):
            return [child for child in worker.children() if child.exe() == runner]
        return []

    flags = ["--scheduler", address, "--backend", "tfhe", "--out", tmp_path]
    flags += ["--benchmark", "chi_squared", "--benchmark", "euclidean_distance"]
    with subprocess.Popen([PROGRAMS / "t2", "bench", *flags], stderr=subprocess.PIPE, text=True) as bench:
        try:
            (victim,) = wait_for(lambda: runners(workers[0]))
            victim.suspend()
            assert len(wait_for(lambda: runners(workers[1]))) == len(runners(workers[0])) == 1
            os.kill(workers[0].pid, signal.SIGKILL)
            messages = bench.communicate(timeout=300)[1]
        finally:
            bench.kill()
    assert bench.returncode == 0, messages
    assert "lost the worker" in messages
    assert "share a machine" in messages
    wait_for(lambda: not victim.is_running() or victim.status() == psutil.STATUS_ZOMBIE)

    records = records_in(tmp_path / "smoke.jsonl")
    assert len(set(map(cell_of, map(typed, records)))) == len(records) == 4
    assert {(record["status"], record["host"]) for record in records} == {("ok", socket.gethostname())}


def test_a_scheduler_that_is_not_there(tmp_path, monkeypatch):
    monkeypatch.setattr("t2.bench.cluster.SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        finished = t2_here("bench", "--scheduler", f"tcp://127.0.0.1:{reserved.getsockname()[1]}", "--out", tmp_path)
    assert (finished.returncode, "cannot reach a Dask scheduler" in finished.stderr) == (1, True)

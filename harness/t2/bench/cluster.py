"""Runs the benchmark matrix on the workers of a Dask scheduler, one cell at a time on each."""

import socket
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec
from distributed import Client, KilledWorker

from t2.base.errors import T2Error
from t2.base.progress import say, say_once
from t2.bench.matrix import measure_cell, prepare_for, unmeasured
from t2.bench.suite import Cell
from t2.formats.report import Record
from t2.formats.results import CellKey
from t2.runtime.runner import Execution

SECONDS_TO_CONNECT, SECONDS_WITHOUT_WORKERS, SECONDS_BETWEEN_LOOKS = 10, 120, 0.05
MOST_ATTEMPTS = 3
# A worker may have several threads, and several clients.
_ONE_AT_A_TIME = threading.Lock()


def _on_worker(cell: Cell, execution: Execution, history: list[Record]) -> Record:
    with _ONE_AT_A_TIME:
        record = measure_cell(cell, execution, history, prepare_for([cell]))
    record.host = socket.gethostname()
    return record


def _connect(address: str) -> Any:
    try:
        # Without an address, Dask would start a cluster of its own.
        if address.strip():
            return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise T2Error(f"cannot reach a Dask scheduler at {address}: {error}") from None
    raise T2Error("--scheduler needs an address, such as tcp://HOST:8786")


def _record_of(future: Any) -> Record | None:
    """Returns the future's record, or None if its worker was lost before it finished."""
    try:
        record: Record | None = future.result(SECONDS_TO_CONNECT) if future.status in ("finished", "error") else None
        return record
    except (KilledWorker, TimeoutError):
        return None
    except Exception as error:
        raise T2Error(f"a worker failed ({error!r}); the scheduler and each worker need this version of T2") from None


def _forecasts_need(cell: Cell, history: list[Record]) -> list[Record]:
    own = (record for record in history if record.params.backend == cell.backend.name)
    return [msgspec.structs.replace(record, outputs=[]) for record in own if record.status == "ok"]


def measure_on(
    address: str, waiting: list[Cell], execution: Execution, history: list[Record]
) -> Iterator[tuple[Cell, Record]]:
    queue, attempts, last_seen = deque(waiting), Counter[CellKey](), time.monotonic()
    running: dict[str, tuple[Cell, Any]] = {}
    with _connect(address) as client:
        while queue or running:
            workers = list(client.nthreads())
            for worker, (cell, future) in list(running.items()):
                if worker in workers and not future.done():
                    continue
                del running[worker]
                if record := _record_of(future):
                    yield cell, record
                    continue
                future.cancel()
                if attempts[cell.key] < MOST_ATTEMPTS:
                    say(f"t2: warning: lost the worker {worker}; {cell} will run again")
                    queue.appendleft(cell)
                else:
                    error = T2Error(f"{MOST_ATTEMPTS} workers were lost while running it")
                    yield cell, unmeasured(cell, replace(execution, threads=cell.threads), error)

            for worker in [worker for worker in client.nthreads() if worker not in running][: len(queue)]:
                cell = queue.popleft()
                attempts[cell.key] += 1
                past = _forecasts_need(cell, history)
                running[worker] = cell, client.submit(_on_worker, cell, execution, past, workers=[worker], pure=False)

            if len({worker.rpartition(":")[0] for worker in workers}) < len(workers):
                say_once("t2: warning: some workers share a machine, so their cells will slow each other")
            last_seen = time.monotonic() if workers else last_seen
            if not workers:
                say_once(f"t2: waiting for workers at {address}")
            if time.monotonic() - last_seen > SECONDS_WITHOUT_WORKERS:
                raise T2Error(f"{address} has had no worker for {SECONDS_WITHOUT_WORKERS} s; the same command resumes")
            time.sleep(SECONDS_BETWEEN_LOOKS)

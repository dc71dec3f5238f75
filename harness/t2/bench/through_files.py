"""Runs a cell as its parties would: each step by itself, through files, and timed by the clock."""

import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from t2.base.errors import T2Error
from t2.base.process import Limits
from t2.bench.suite import Cell
from t2.compiling.t2c import compile_program
from t2.formats.circuit import EVALUATOR, NumberFormat
from t2.formats.envelope import PUBLIC_KEYS
from t2.formats.keys import PLACES
from t2.formats.report import Record
from t2.parties.circuit_files import CircuitFiles, open_circuit
from t2.parties.decrypting import decrypt
from t2.parties.encrypting import encrypt
from t2.parties.evaluating import Evaluated, Evaluator
from t2.parties.key_sets import generate_keys
from t2.project.folder import write_circuit
from t2.runtime.checking import without_warm_up
from t2.runtime.forecast import Forecast
from t2.runtime.run import add_circuit, blank_record, failed
from t2.runtime.runner import Execution

if TYPE_CHECKING:
    from t2.bench.reference import Expectation

Value = TypeVar("Value")


def _at_once(calls: Sequence[Callable[[], Value]]) -> list[Value]:
    """Makes the first call on this thread and each other on its own, under the limits that are in force here."""
    with ThreadPoolExecutor(len(calls)) as pool:
        others = [pool.submit(copy_context().run, call) for call in calls[1:]]
        return [calls[0](), *(other.result() for other in others)]


class Steps:
    """Takes the steps of one cell in a folder, and adds each one's time and bytes to a record."""

    def __init__(self, cell: Cell, execution: Execution, record: Record, folder: Path) -> None:
        self._cell, self._execution, self._record, self._folder = cell, execution, record, folder
        self._keys = folder / "keys"
        self._accuracies: list[float] = []
        self._bytes = Counter[str]()

    def _add(self, step: str, seconds: float) -> None:
        self._record.seconds[step] = self._record.seconds.get(step, 0) + seconds

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._add(step, time.perf_counter() - start)

    def compile(self, first: "Expectation", limits: Limits) -> CircuitFiles:
        start = time.perf_counter()
        request = replace(self._cell.request(), inputs=first.inputs, samples=first.samples)
        (work := self._folder / "compiled").mkdir()
        compiled = compile_program(request, work, "--for-a-server", limits=limits)
        add_circuit(self._record, compiled)
        if compiled.client.has_state() or (request.tolerance is None and self._cell.encoding == "fp"):
            raise T2Error(f"{self._cell.case_at()}: through files, a case has no state, and in fp needs a `tolerance`")
        write_circuit(compiled, NumberFormat(), self._folder / "circuit")
        circuit = open_circuit(self._folder / "circuit")
        self._record.seconds["compile"] = time.perf_counter() - start
        return circuit

    def serve(self, circuit: CircuitFiles, first: "Expectation") -> None:
        """A server loads its keys once. It has only one query's files at a time, so any number fit the disk."""
        cell, threads = self._cell, self._execution.threads
        with self.timing("keygen"):
            generate_keys(circuit, self._keys, threads, force=False)
        self._bytes["keys"] = (self._keys / PLACES[PUBLIC_KEYS]).stat().st_size
        count = min(threads, cell.queries) if cell.one_query_per_thread else 1
        with ExitStack() as stack:
            with self.timing("prepare"):
                own = circuit.inputs_of(EVALUATOR, first.inputs)
                servers = [
                    stack.enter_context(closing(Evaluator(circuit, self._keys, own, threads // count, lasts=True)))
                    for _ in range(count)
                ]
                _at_once([server.start for server in servers])
            for start in range(0, cell.queries, count):
                queries = range(start, min(start + count, cell.queries))
                self._answer(servers, [cell.expectation(query) if query else first for query in queries])
        self._record.bytes = dict(self._bytes)
        self._record.accuracy = statistics.fmean(self._accuracies) if self._accuracies else None

    def _answer(self, servers: list[Evaluator], queries: list["Expectation"]) -> None:
        """Each query goes to a server of its own."""
        circuit = servers[0].circuit
        replies = [self._folder / f"reply-{number}" for number in range(len(queries))]
        evaluations = []
        for server, expected, reply in zip(servers, queries, replies, strict=False):
            uploads = {owner: Path(f"{reply}-from-{owner}") for owner in circuit.client.owners()}
            with self.timing("encrypt"):
                for owner, path in uploads.items():
                    encrypt(circuit, self._keys, circuit.inputs_of(owner, expected.inputs), path, owner)
            self._bytes["inputs"] += sum(path.stat().st_size for path in uploads.values())
            evaluations.append(partial(server.evaluate, list(uploads.values()), reply, None, syncs=False))
        self.evaluate(evaluations)
        for expected, reply in zip(queries, replies, strict=True):
            with self.timing("decrypt"):
                values = [value for printed in decrypt(circuit, self._keys, reply).outputs for value in printed]
            self._bytes["outputs"] += reply.stat().st_size
            reply.unlink()
            self._check(values, expected)

    def evaluate(self, evaluations: Sequence[Callable[[], Evaluated]]) -> None:
        """A cell's only query is repeated while that is quick, as an evaluation in memory is."""
        walls: list[float] = []
        in_the_runner = []
        repeats = self._execution.repeats if self._cell.queries == 1 else 1
        while not walls or (len(walls) < repeats and sum(walls) < self._execution.repeat_seconds):
            start = time.perf_counter()
            evaluated = _at_once(evaluations)
            walls.append(time.perf_counter() - start)
            in_the_runner.append(max(each.seconds for each in evaluated))
        self._add("eval", statistics.median(without_warm_up(walls)))
        self._add("operations", statistics.median(without_warm_up(in_the_runner)))
        self._record.samples = without_warm_up(walls) if repeats > 1 else [self._record.seconds["eval"]]

    def _check(self, values: list[int | float], expected: "Expectation") -> None:
        error, mismatch = expected.check(values, [self._cell.request().tolerance or 0] * len(values))
        self._record.max_error = max(error, self._record.max_error or 0)
        if mismatch:
            raise T2Error(mismatch, "wrong")
        if expected.accuracy:
            self._accuracies.append(expected.accuracy(values))


def run_through_files(cell: Cell, first: "Expectation", execution: Execution, forecast: Forecast) -> Record:
    record = blank_record(cell.request(), execution, cell.describe())
    limits = Limits(execution.time_limit, execution.memory_limit)
    try:
        with tempfile.TemporaryDirectory(prefix="t2-") as folder, limits.in_force():
            steps = Steps(cell, execution, record, Path(folder))
            circuit = steps.compile(first, limits)
            # Inputs are read from their files as they are needed, so they need not fit the memory together.
            forecast.admit(record, replace(execution, memory_limit=None))
            limits.peak_memory = 0
            steps.serve(circuit, first)
    except T2Error as error:
        return failed(record, error).record
    record.bytes["peak_rss"] = limits.peak_memory
    return record

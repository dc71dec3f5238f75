"""Runs cells of the benchmark matrix, and saves each record as it finishes."""

import math
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import msgspec
from tabulate import tabulate

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.base.wording import byte_count, duration, rough_duration
from t2.bench.journal import open_journal
from t2.bench.netlist_copy import adopt
from t2.bench.presets import PRESETS
from t2.bench.scaled_prices import scale_prices
from t2.bench.suite import SUITE_FOLDER, Cell, benchmark_folders, cells
from t2.bench.through_files import run_through_files
from t2.compiling import yosys
from t2.compiling.verilog import is_verilog
from t2.formats.report import Machine, Record
from t2.formats.results import cell_of, client_seconds, is_unstable, read_folder, size_without_width, spread
from t2.runtime.forecast import Forecast
from t2.runtime.run import FEWEST_GOOD_BITS, blank_record, failed, good_bits, run
from t2.runtime.runner import Execution
from t2.toolchain.build import Missing, build_available, still_to_build
from t2.toolchain.catalogue import named_or_libraries

CELL_HEADERS = ("benchmark", "size", "encoding", "scheme", "level", "library")
HEADERS = (*CELL_HEADERS, "status", "eval", "client", "keys", "upload")
FAULTS = ("wrong", "error", "timeout", "out_of_memory")

# Runs cells, given the records so far, and yields each as it finishes.
Measurer = Callable[[list[Cell], Execution, list[Record]], Iterator[tuple[Cell, Record]]]


@dataclass(frozen=True)
class Selection:
    """A preset, and filters on its cells. An empty filter allows everything."""

    preset: str
    benchmarks: list[str] = field(default_factory=list)
    sizes: list[str] = field(default_factory=list)
    backends: list[str] = field(default_factory=list)
    encodings: list[str] = field(default_factory=list)
    schemes: list[str] = field(default_factory=list)
    optimisations: list[int] = field(default_factory=list)
    threads: list[int] = field(default_factory=list)
    devices: list[str] = field(default_factory=list)
    suite: Path = SUITE_FOLDER
    # The user's copy of a circuit that no package ships.
    copy: Path | None = None

    def cells(self) -> list[Cell]:
        backends = named_or_libraries(self.backends)
        preset = PRESETS[self.preset]
        levels, folders = sorted(set(self.optimisations)), benchmark_folders(self.suite)
        return [
            replace(self._with_copy(cell), threads=threads, device=device)
            for name in dict.fromkeys(self.benchmarks or folders)
            for cell in cells(folders[name], self.preset, backends, levels)
            if self._allows(cell)
            for threads, device in product(
                sorted(set(self.threads or preset.threads)), sorted(set(self.devices or preset.devices))
            )
        ]

    def _with_copy(self, cell: Cell) -> Cell:
        if not (self.copy and cell.top and cell.copy_flip_flops):
            return cell
        return replace(cell, copy=adopt(self.copy, cell.top, cell.copy_flip_flops))

    def _allows(self, cell: Cell) -> bool:
        return (
            cell.encoding in (self.encodings or [cell.encoding])
            and cell.scheme in (self.schemes or PRESETS[self.preset].schemes or [cell.scheme])
            and (not self.sizes or any(_has_size(cell, wanted) for wanted in self.sizes))
        )


def _has_size(cell: Cell, wanted: str) -> bool:
    """Tells whether the cell's size mentions `wanted`. A bare number never matches the width."""
    label = size_without_width(cell.describe()) if wanted.isdigit() else cell.size
    return re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", label) is not None


def unmeasured(cell: Cell, execution: Execution, error: T2Error) -> Record:
    return failed(blank_record(cell.request(), execution, cell.describe()), error).record


def run_cell(
    cell: Cell, execution: Execution, forecast: Forecast | None = None, tolerance: float | None = None
) -> Record:
    """Runs a cell, and checks it against the reference interpreter and then the benchmark's own reference."""
    try:
        reference = cell.expectation()
    except T2Error as error:
        return unmeasured(cell, execution, error)
    if cell.through_files:
        return run_through_files(cell, reference, execution, forecast or Forecast())
    request = replace(cell.request(), inputs=reference.inputs, samples=reference.samples)
    request = replace(request, tolerance=tolerance or request.tolerance)
    outcome = run(request, execution, lambda record: (forecast or Forecast()).admit(record, execution), cell.describe())
    record = outcome.record
    if record.status == "error" and record.benchmark.own and not record.circuit:
        # The compiler sees only constants and inputs, and cannot say where they were written.
        record.reason += f" (for the case at {cell.case_at()}, with the inputs from {reference.inputs_at})"
    if record.status == "ok":
        values = [value for printed in record.outputs for value in printed]
        if mismatch := reference.check(values, outcome.tolerances)[1]:
            record.status, record.reason = "wrong", mismatch
        if math.isfinite(bits := good_bits(outcome)):
            record.good_bits = round(bits, 1)
        if reference.accuracy and not mismatch:
            record.accuracy = reference.accuracy(values)
    return record


def prepare_for(waiting: list[Cell]) -> Missing:
    """Builds all that the cells need, so that no build runs beside a measurement."""
    if any(is_verilog(cell.source) for cell in waiting):
        yosys.ensure_ready()
    missing = build_available((cell.backend, cell.device) for cell in waiting)
    scale_prices(cell.backend for cell in waiting)
    return missing


def measure_cell(cell: Cell, execution: Execution, history: list[Record], missing: Missing) -> Record:
    own = replace(execution, threads=cell.threads)
    if error := missing.get((cell.backend.name, cell.device)):
        return msgspec.structs.replace(unmeasured(cell, own, error), unavailable=True)
    machine = Machine.here()
    return run_cell(cell, own, Forecast([record for record in history if record.machine == machine]))


def measure_here(waiting: list[Cell], execution: Execution, history: list[Record]) -> Iterator[tuple[Cell, Record]]:
    missing = prepare_for(waiting)
    return ((cell, measure_cell(cell, execution, history, missing)) for cell in waiting)


def _by_build(waiting: list[Cell]) -> list[list[Cell]]:
    """Groups the cells: first all that need no build, then those of each other library, the quickest build first."""
    unbuilt = still_to_build(cell.backend for cell in waiting)
    if len(unbuilt) > 1:
        times = ", ".join(f"{backend.title} {rough_duration(backend.build_seconds)}" for backend in unbuilt)
        say(f"t2: each library is measured as soon as it is built. On two cores the builds take about: {times}")
    own = [[cell for cell in waiting if cell.backend == backend] for backend in unbuilt]
    return [[cell for cell in waiting if cell.backend not in unbuilt], *own]


def run_matrix(
    chosen: list[Cell],
    execution: Execution,
    results: Path,
    *,
    restart: bool = False,
    only_missing: bool = False,
    measure: Measurer = measure_here,
    between_builds: bool = False,
) -> list[Record]:
    """Gives one record for each cell. With `between_builds`, each library is measured before the next is built."""
    with open_journal(results, ([cell.key for cell in chosen], execution), restart=restart) as journal:
        history = read_folder(results.parent)
        # A cluster's machines are not known here, so any cluster's record counts as its own.
        machine = Machine.here() if measure is measure_here else None
        done = {
            cell_of(record): record
            for record in history
            if record.run == journal.run
            or (only_missing and record.status == "ok" and (record.machine == machine if machine else record.host))
        }
        waiting = {cell.key: cell for cell in chosen if cell.key not in done}
        if kept := len(chosen) - len(waiting):
            say(f"t2: resuming: {kept} of {len(chosen)} cells are done" + "; --restart runs all" * (not only_missing))

        batches = _by_build(list(waiting.values())) if between_builds else [list(waiting.values())]
        pace = Pace()
        for batch in batches:
            measured = measure(batch, execution, history)
            pace.resume()
            for cell, record in measured:
                journal.save(record)
                done[cell.key] = record
                history.append(record)
                del waiting[cell.key]
                pace.note(cell)
                if not record.unavailable:
                    left = rough_duration(pace.seconds_for(waiting.values()))
                    say(f"[{len(chosen) - len(waiting)}/{len(chosen)}, {left} left] {cell}: {outcome_text(record)}")
            if waiting and (shown := [done[cell.key] for cell in batch if not done[cell.key].unavailable]):
                say(f"\n{table(shown)}\n")
    return [done[cell.key] for cell in chosen]


@dataclass
class Pace:
    """Estimates the time left. Cells differ most by library and scheme, so each such pair keeps its own mean."""

    taken: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    last: float = field(default_factory=time.monotonic)

    def resume(self) -> None:
        """Leaves out the time since the last cell, which went on a build."""
        self.last = time.monotonic()

    def note(self, cell: Cell) -> None:
        """Records the time taken by a cell that has just finished."""
        before, self.last = self.last, time.monotonic()
        self.taken[cell.backend.name, cell.scheme].append(self.last - before)

    def seconds_for(self, waiting: Iterable[Cell]) -> float:
        means = {kind: statistics.fmean(seconds) for kind, seconds in self.taken.items()}
        usual = statistics.fmean(means.values())
        return sum(means.get((cell.backend.name, cell.scheme), usual) for cell in waiting)


def outcome_text(record: Record) -> str:
    if record.status != "ok":
        return record.reason if record.skipped else f"{record.status}: {record.reason}"
    text = duration(record.seconds["eval"])
    if is_unstable(record):
        text += f" (unstable: its samples spread by {spread(record):.0%})"
    if record.good_bits is not None and record.good_bits < FEWEST_GOOD_BITS and not record.circuit.approximations:
        text += f" (warning: only {max(record.good_bits, 0):.0f} good bits)"
    return text


def cell_names(record: Record) -> list[str]:
    """Returns what a table shows under `CELL_HEADERS`."""
    benchmark, params = record.benchmark, record.params
    library = params.backend + f" x{params.threads}" * (params.threads > 1)
    library += f" {params.device}" * (params.device != "cpu")
    return [benchmark.name, benchmark.size, params.encoding, params.scheme, f"-O{params.optimisation}", library]


def table(records: list[Record]) -> str:
    rows = []
    for record in records:
        seconds, sizes = record.seconds, record.bytes
        row = [*cell_names(record), record.status + " (skipped)" * record.skipped]
        if record.status == "ok":
            row += [duration(seconds["eval"]), duration(client_seconds(record))]
            row += [byte_count(sizes["keys"]), byte_count(sizes["inputs"])]
        rows.append(row + [""] * (len(HEADERS) - len(row)))
    alignment = ["left"] * 7 + ["right"] * 4
    return tabulate(rows, HEADERS, disable_numparse=True, colalign=alignment)

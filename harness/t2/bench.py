"""Runs cells of the benchmark matrix, and saves each record as it finishes."""

import math
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from tabulate import tabulate

from t2.benchmarks import PRESETS, Cell, benchmark_names, cells
from t2.build import build_available
from t2.catalogue import all_backends, libraries
from t2.checking import Record, compare
from t2.errors import T2Error
from t2.forecast import Forecast
from t2.machine import describe_machine
from t2.progress import say
from t2.results import open_journal
from t2.run import FEWEST_GOOD_BITS, blank_record, failed, good_bits, run
from t2.runner import Execution
from t2_plots.records import cell_of, client_seconds, is_unstable, read_folder, spread
from t2_plots.style import byte_count, duration

HEADERS = ("benchmark", "size", "encoding", "scheme", "level", "library", "status", "eval", "client", "keys", "upload")
FAULTS = ("wrong", "error", "timeout", "out_of_memory")


@dataclass(frozen=True)
class Selection:
    """An empty filter allows everything."""

    preset: str
    benchmarks: list[str] = field(default_factory=list)
    sizes: list[str] = field(default_factory=list)
    backends: list[str] = field(default_factory=list)
    encodings: list[str] = field(default_factory=list)
    schemes: list[str] = field(default_factory=list)
    optimisations: list[int] = field(default_factory=list)
    threads: list[int] = field(default_factory=list)
    devices: list[str] = field(default_factory=list)

    def cells(self) -> list[Cell]:
        backends = [all_backends()[name] for name in dict.fromkeys(self.backends)] or libraries()
        preset = PRESETS[self.preset]
        levels = sorted(set(self.optimisations))
        return [
            replace(cell, threads=threads, device=device)
            for name in dict.fromkeys(self.benchmarks or benchmark_names())
            for cell in cells(name, self.preset, backends, levels)
            if self._allows(cell)
            for threads, device in product(
                sorted(set(self.threads or [1])), sorted(set(self.devices or preset.devices))
            )
        ]

    def _allows(self, cell: Cell) -> bool:
        label = cell.size.removesuffix(f", {cell.width} bits")
        return (
            cell.encoding in (self.encodings or [cell.encoding])
            and cell.scheme in (self.schemes or PRESETS[self.preset].schemes or [cell.scheme])
            and any(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", label) for wanted in self.sizes or [label])
        )


def run_cell(cell: Cell, execution: Execution, forecast: Forecast | None = None) -> Record:
    """Checked against the reference interpreter, and then against the benchmark's own reference."""
    named: Record = {"benchmark": cell.describe()}
    try:
        request, expected = cell.prepare()
    except T2Error as error:
        return failed(blank_record(cell.request(), execution), error).record | named
    outcome = run(request, execution, lambda record: (forecast or Forecast()).admit(record | named, execution))
    record: Record = outcome.record | named
    if record["status"] == "ok":
        values = [value for printed in record["outputs"] for value in printed]
        mismatch = (
            compare(values, expected, outcome.tolerances)[1]
            if len(values) == len(expected)
            else f"it has {len(values)} values, not {len(expected)}"
        )
        if mismatch:
            record |= {"status": "wrong", "reason": f"the result differs from the benchmark's reference: {mismatch}"}
        if math.isfinite(bits := good_bits(outcome)):
            record["good_bits"] = round(bits, 1)
    return record


def run_matrix(
    chosen: list[Cell], execution: Execution, results: Path, *, restart: bool = False, only_missing: bool = False
) -> list[Record]:
    """One record for each cell. Everything is built first, so that no build runs beside a measurement."""
    missing = build_available((cell.backend, cell.device) for cell in chosen)
    with open_journal(results, ([cell.key for cell in chosen], execution), restart=restart) as journal:
        machine = describe_machine()
        history = [record for record in read_folder(results.parent) if record["machine"] == machine]
        done = {
            cell_of(record): record
            for record in history
            if record.get("run") == journal.run or (only_missing and record["status"] == "ok")
        }
        waiting = [cell for cell in chosen if cell.key not in done]
        if kept := len(chosen) - len(waiting):
            say(f"t2: resuming: {kept} of {len(chosen)} cells are done" + "; --restart runs all" * (not only_missing))

        forecast, pace = Forecast(history), Pace()
        for position, cell in enumerate(waiting, 1):
            start, own = time.monotonic(), replace(execution, threads=cell.threads)
            if error := missing.get((cell.backend.name, cell.device)):
                record = failed(blank_record(cell.request(), own), error).record | {"benchmark": cell.describe()}
            else:
                record = run_cell(cell, own, forecast)
            journal.save(record)
            done[cell.key] = record
            forecast.history.append(record)
            pace.note(cell, time.monotonic() - start)
            if not error:
                left = _rough(pace.seconds_for(waiting[position:]))
                say(f"[{kept + position}/{len(chosen)}, {left} left] {cell}: {outcome_text(record)}")
    return [done[cell.key] for cell in chosen]


@dataclass
class Pace:
    """Cells differ most by library and scheme, so each pair keeps its own mean."""

    taken: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))

    def note(self, cell: Cell, seconds: float) -> None:
        self.taken[cell.backend.name, cell.scheme].append(seconds)

    def seconds_for(self, waiting: Iterable[Cell]) -> float:
        means = {kind: statistics.fmean(seconds) for kind, seconds in self.taken.items()}
        usual = statistics.fmean(means.values())
        return sum(means.get((cell.backend.name, cell.scheme), usual) for cell in waiting)


def _rough(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def outcome_text(record: Record) -> str:
    if record["status"] != "ok":
        return str(record["reason"]) if record.get("skipped") else f"{record['status']}: {record['reason']}"
    text = duration(record["seconds"]["eval"])
    if is_unstable(record):
        text += f" (unstable: its samples spread by {spread(record):.0%})"
    if record.get("good_bits", math.inf) < FEWEST_GOOD_BITS:
        text += f" (warning: only {max(record['good_bits'], 0):.0f} good bits)"
    return text


def table(records: list[Record]) -> str:
    rows = []
    for record in records:
        params, seconds, sizes = record["params"], record["seconds"], record["bytes"]
        library = params["backend"] + f" x{params['threads']}" * (params["threads"] > 1)
        row = [record["benchmark"]["name"], record["benchmark"]["size"], params["encoding"], params["scheme"]]
        row += [f"-O{params['optimisation']}", library + f" {params['device']}" * (params["device"] != "cpu")]
        row += [record["status"] + " (skipped)" * record.get("skipped", False)]
        if record["status"] == "ok":
            row += [duration(seconds["eval"]), duration(client_seconds(record))]
            row += [byte_count(sizes["keys"]), byte_count(sizes["inputs"])]
        rows.append(row + [""] * (len(HEADERS) - len(row)))
    alignment = ["left"] * 7 + ["right"] * 4
    return tabulate(rows, HEADERS, disable_numparse=True, colalign=alignment)

"""Runs cells of the benchmark matrix, and saves each record as it finishes."""

import json
from pathlib import Path

from tabulate import tabulate

from t2.benchmarks import Cell
from t2.build import ensure_built
from t2.errors import BackendUnavailableError
from t2.printing import duration, size
from t2.progress import say
from t2.run import Record, blank_record, compare, failed, run
from t2.runner import Execution

HEADERS = ("benchmark", "size", "encoding", "scheme", "level", "library", "status", "eval", "client", "keys", "upload")
FAULTS = ("wrong", "error", "timeout", "out_of_memory")


def run_cell(cell: Cell, execution: Execution) -> Record:
    request, expected = cell.prepare()
    outcome = run(request, execution)
    record = outcome.record
    if record["status"] == "ok":
        values = [value for printed in record["outputs"] for value in printed]
        mismatch = (
            compare(values, expected, outcome.tolerances)[1]
            if len(values) == len(expected)
            else f"it has {len(values)} values, not {len(expected)}"
        )
        if mismatch:
            record |= {"status": "wrong", "reason": f"the result differs from the benchmark's reference: {mismatch}"}
    return record


def run_matrix(cells: list[Cell], execution: Execution, results: Path) -> list[Record]:
    """Everything is built first, so that no build runs beside a measurement."""
    missing = {}
    for backend in {cell.backend.name: cell.backend for cell in cells}.values():
        try:
            ensure_built(backend)
        except BackendUnavailableError as error:
            say(f"t2: skipping {backend.title}: {error.reason}")
            missing[backend.name] = error

    results.parent.mkdir(parents=True, exist_ok=True)
    records = []
    for position, cell in enumerate(cells, 1):
        if cell.backend.name in missing:
            record = failed(blank_record(cell.prepare()[0], execution), missing[cell.backend.name]).record
        else:
            record = run_cell(cell, execution)
            result = (
                duration(record["seconds"]["eval"])
                if record["status"] == "ok"
                else f"{record['status']}: {record['reason']}"
            )
            say(f"[{position}/{len(cells)}] {cell}: {result}")
        record["benchmark"] = {
            "name": cell.benchmark,
            "title": cell.title,
            "size": cell.size,
            "constants": cell.constants,
            "width": cell.width,
        }
        with results.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
        records.append(record)
    return records


def table(records: list[Record]) -> str:
    rows = []
    for record in records:
        params, seconds, sizes = record["params"], record["seconds"], record["bytes"]
        row = [record["benchmark"]["name"], record["benchmark"]["size"], params["encoding"], params["scheme"]]
        row += [f"-O{params['optimisation']}", params["backend"], record["status"]]
        if record["status"] == "ok":
            client = seconds["keygen"] + seconds["encrypt"] + seconds["decrypt"]
            row += [duration(seconds["eval"]), duration(client), size(sizes["keys"]), size(sizes["inputs"])]
        rows.append(row + [""] * (len(HEADERS) - len(row)))
    alignment = ["left"] * 7 + ["right"] * 4
    return tabulate(rows, HEADERS, disable_numparse=True, colalign=alignment)

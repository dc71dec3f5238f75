"""Reads folders of benchmark records, and answers the questions that every reader asks of a record."""

import json
import statistics
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.formats.report import RECORD_FORMAT, Benchmark, Record

# The quartiles of a stable time differ by at most this share of its median.
WIDEST_STABLE_SPREAD = 0.2
MOST_LINES_NAMED = 10
# The `backend` in records of TFHE-rs's own integer types.
TFHE_PEER = "tfhe-rs-integer"
# A record of `t2 compare` has the first as its size if no constant was set, and the second if it measures throughput.
AS_WRITTEN, FULL_SLOTS = "as written", "one set in each slot"
# A file of records has this among its first bytes, and a circuit's server.jsonl does not.
RECORD_MARK, BYTES_SEARCHED = b'"status"', 1 << 16

# A benchmark's name and size, and the backend, encoding, scheme, -O level, threads and device that ran it.
CellKey = tuple[str, str, str, str, str, int, int, str]


def cell_of(record: Record) -> CellKey:
    params = record.params
    settings = params.backend, params.encoding, params.scheme, params.optimisation, params.threads, params.device
    return record.benchmark.name, record.benchmark.size, *settings


def size_without_width(benchmark: Benchmark) -> str:
    """Returns the size's label without the width, so that one size has one name in every encoding."""
    return benchmark.size.removesuffix(f"{benchmark.width} bits").removesuffix(", ")


def client_seconds(record: Record) -> float:
    return sum(record.seconds.get(step, 0) for step in ("keygen", "encrypt", "decrypt"))


def throughput(record: Record) -> float:
    """Returns the sets of inputs that the server evaluates in a second."""
    return float(record.circuit.instances / record.seconds["eval"])


def spread(record: Record) -> float:
    """Gives the samples' interquartile range over their median, or 0 if they are too few to tell."""
    if len(record.samples) < 2 or min(record.samples) <= 0:
        return 0.0
    low, median, high = statistics.quantiles(record.samples, method="inclusive")
    return (high - low) / median


def is_unstable(record: Record) -> bool:
    return spread(record) > WIDEST_STABLE_SPREAD


def is_a_test(record: Record) -> bool:
    """Tells whether a record's times mean nothing, because it was not securely encrypted or its GPUs were not real."""
    return bool(record.params.insecure or record.params.rehearsed_gpus or record.params.backend == "plain")


def newest_of_each_cell(records: Iterable[Record]) -> list[Record]:
    """Takes records oldest first. A limit or a missing library never replaces an earlier measurement."""
    newest: dict[tuple[CellKey, bool], Record] = {}
    for record in records:
        key = cell_of(record), record.benchmark.own
        was_measured = key in newest and newest[key].status in ("ok", "wrong")
        if not (was_measured and record.status in ("timeout", "out_of_memory", "unsupported")):
            newest[key] = record
    return list(newest.values())


def machine_of(record: Record) -> str:
    return f"{record.machine.processor}, {record.machine.cores} cores"


def _is_whole(record: Record) -> bool:
    params = record.params
    if not params.threads:
        return False
    if record.status != "ok":
        return bool(record.reason)
    # A peer's record has no circuit, and only the time of its evaluation.
    return record.seconds.get("eval", 0) > 0 and (
        not record.circuit
        or (
            {"compile", "keygen"} <= record.seconds.keys()
            and {"keys", "inputs"} <= record.bytes.keys()
            and all((params.ring_degree, params.slots, params.log_qp))
        )
    )


def _parse(line: bytes, place: str) -> Record | None:
    try:
        fields = json.loads(line)
        if fields["format"] > RECORD_FORMAT:
            raise T2Error(f"{place}: record format {fields['format']} needs a newer T2")
        record = msgspec.convert(fields, Record)
        has_counts = not fields["circuit"] or {"bootstrap", "depth", "input_ciphertexts"} <= fields["circuit"].keys()
    except (ValueError, KeyError, TypeError, RecursionError, msgspec.ValidationError):
        return None
    return record if has_counts and _is_whole(record) else None


def _read(path: Path) -> list[Record]:
    """Reads a file's records. Damaged lines are reported and skipped, and stay in the file."""
    lines = enumerate(path.read_bytes().splitlines(), 1)
    parsed = {number: _parse(line, f"{path}:{number}") for number, line in lines if line.strip()}
    damaged = [number for number, record in parsed.items() if record is None]
    for number in damaged[:MOST_LINES_NAMED]:
        say(f"t2: warning: {path}:{number}: skipped this line, which is not a benchmark record")
    if further := damaged[MOST_LINES_NAMED:]:
        say(f"t2: warning: {path}: skipped {len(further)} more such lines")
    return _named(list(filter(None, parsed.values())), path)


def _named(records: list[Record], path: Path) -> list[Record]:
    """Names records that have no benchmark after their file. The first release's `t2 compare` wrote such records."""
    for before, record in zip([None, *records], records, strict=False):
        if not record.benchmark.name:
            record.benchmark = Benchmark(path.stem, path.stem, AS_WRITTEN, {}, None, own=True)
            # It wrote each run for throughput after the same cell's run for latency.
            if before and cell_of(before) == cell_of(record):
                record.benchmark = replace(record.benchmark, size=f"{AS_WRITTEN}, {FULL_SLOTS}")
    return records


def _oldest_first(paths: Iterable[Path]) -> list[Record]:
    return sorted((record for path in paths for record in _read(path)), key=lambda record: record.date)


def read_folder(folder: Path) -> list[Record]:
    """Returns the records of all the folder's .jsonl files, oldest first."""
    return _oldest_first(sorted(folder.glob("*.jsonl")))


def _holds_records(path: Path) -> bool:
    with path.open("rb") as file:
        return RECORD_MARK in file.read(BYTES_SEARCHED)


def result_files(results: Path) -> dict[str, list[Path]]:
    """Returns the files of records in each subfolder by its name, and under "" the folder's own, or the one file."""
    if not results.is_dir():
        return {"": [results] * results.exists()}
    files = {"": sorted(results.glob("*.jsonl"))}
    for path in sorted(results.glob("[!.]*/*.jsonl")):
        if path.is_file() and _holds_records(path):
            files.setdefault(path.parent.name, []).append(path)
    return files


def read_results(results: Path) -> dict[str, list[Record]]:
    """Returns the records of each of `result_files`' folders, oldest first."""
    return {name: _oldest_first(paths) for name, paths in result_files(results).items()}

"""Reads folders of benchmark records, and answers the questions that every reader asks of a record."""

import json
import statistics
from pathlib import Path

import msgspec

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.formats.report import RECORD_FORMAT, Benchmark, Record

# The quartiles of a stable time differ by at most this share of its median.
WIDEST_STABLE_SPREAD = 0.2
MOST_LINES_NAMED = 10
# The `backend` in records of TFHE-rs's own integer types.
TFHE_PEER = "tfhe-rs-integer"

# A benchmark's name and size, and the backend, encoding, scheme, -O level, threads and device that ran it.
CellKey = tuple[str, str, str, str, str, int, int, str]


def cell_of(record: Record) -> CellKey:
    params = record.params
    settings = params.backend, params.encoding, params.scheme, params.optimisation, params.threads, params.device
    return record.benchmark.name, record.benchmark.size, *settings


def size_without_width(benchmark: Benchmark) -> str:
    """Returns the size's label without the width, so that one size has one name in every encoding."""
    return benchmark.size.removesuffix(f", {benchmark.width} bits")


def client_seconds(record: Record) -> float:
    return sum(record.seconds.get(step, 0) for step in ("keygen", "encrypt", "decrypt"))


def spread(record: Record) -> float:
    """Gives the samples' interquartile range over their median, or 0 if they are too few to tell."""
    if len(record.samples) < 2 or min(record.samples) <= 0:
        return 0.0
    low, median, high = statistics.quantiles(record.samples, method="inclusive")
    return (high - low) / median


def is_unstable(record: Record) -> bool:
    return spread(record) > WIDEST_STABLE_SPREAD


def _is_whole(record: Record) -> bool:
    params = record.params
    if not (record.benchmark.name and params.threads):
        return False
    if record.status != "ok":
        return bool(record.reason)
    # A peer's record has no circuit, and only the time of its evaluation.
    return "eval" in record.seconds and (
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
    return list(filter(None, parsed.values()))


def read_folder(folder: Path) -> list[Record]:
    """Returns the records of all the folder's .jsonl files, oldest first."""
    everything = (record for path in sorted(folder.glob("*.jsonl")) for record in _read(path))
    return sorted(everything, key=lambda record: record.date)

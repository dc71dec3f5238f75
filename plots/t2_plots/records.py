"""Reads benchmark records, and picks those that a figure may show."""

import json
import statistics
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

NEWEST_FORMAT = 1
# Of the median, between the quartiles.
WIDEST_STABLE_SPREAD = 0.2
# Runs with one of these parameters are tests, not measurements.
NOT_FOR_FIGURES = ("insecure", "rehearsed_gpus")
MOST_LINES_NAMED = 10

Record = dict[str, Any]
Amount = Annotated[float, msgspec.Meta(ge=0)]


class _Params(msgspec.Struct):
    backend: str
    encoding: str
    scheme: str
    optimisation: int
    threads: int
    device: str


class _Benchmark(msgspec.Struct):
    name: str
    title: str
    size: str
    width: int | None
    constants: dict[str, Any]


class _Machine(msgspec.Struct):
    processor: str
    cores: int
    memory_gib: float


class _Record(msgspec.Struct):
    """The fields that readers rely on in every record, with their types."""

    status: Literal["ok", "wrong", "unsupported", "infeasible", "timeout", "out_of_memory", "error"]
    date: str
    params: _Params
    benchmark: _Benchmark
    machine: _Machine
    circuit: dict[str, Any]
    seconds: dict[str, Amount]
    bytes: dict[str, Amount]
    samples: list[Amount] = []


# What a finished run has besides, by the part of its record. A peer's record has no circuit, and only `eval` of these.
_MEASURED = {
    "seconds": {"compile", "keygen", "eval"},
    "bytes": {"keys", "inputs"},
    "params": {"ring_degree", "slots", "log_qp"},
    "circuit": {"bootstrap", "depth", "input_ciphertexts"},
}


class PlotError(Exception):
    """The records or the request cannot give a figure."""


def cell_of(record: Record) -> tuple[Any, ...]:
    params = record["params"]
    settings = (params[key] for key in ("backend", "encoding", "scheme", "optimisation", "threads", "device"))
    return record["benchmark"]["name"], record["benchmark"]["size"], *settings


def size_of(record: Record) -> str:
    """Without the word width, so that one size has one name in every encoding."""
    return str(record["benchmark"]["size"]).removesuffix(f", {record['benchmark']['width']} bits")


def labels_of(record: Record) -> list[str]:
    """The parts of its size, among which are the labels of its variants."""
    return size_of(record).split(", ")


def seconds_a_slot(record: Record) -> float:
    return float(record["seconds"]["eval"] / record["params"]["slots"])


def client_seconds(record: Record) -> float:
    return float(sum(record["seconds"].get(step, 0) for step in ("keygen", "encrypt", "decrypt")))


def spread(record: Record) -> float:
    """The samples' interquartile range over their median; 0 if they are too few to tell."""
    samples = record.get("samples", [])
    if len(samples) < 2 or min(samples) <= 0:
        return 0.0
    low, median, high = statistics.quantiles(samples, method="inclusive")
    return float((high - low) / median)


def is_unstable(record: Record) -> bool:
    return spread(record) > WIDEST_STABLE_SPREAD


def _is_whole(record: Record) -> bool:
    checked = msgspec.convert(record, _Record)
    if checked.status != "ok":
        return "reason" in record
    needed = _MEASURED if checked.circuit else {"seconds": {"eval"}}
    return all(names <= record[part].keys() for part, names in needed.items())


def _parse(line: bytes, place: str) -> Record | None:
    try:
        record: Record = json.loads(line)
        if record["format"] > NEWEST_FORMAT:
            raise PlotError(f"{place}: record format {record['format']} needs a newer T2")
        return record if _is_whole(record) else None
    except (ValueError, KeyError, TypeError, RecursionError, msgspec.ValidationError):
        return None


def _read(path: Path) -> list[Record]:
    """Damaged lines are reported and skipped, and stay in the file."""
    lines = enumerate(path.read_bytes().splitlines(), 1)
    parsed = {number: _parse(line, f"{path}:{number}") for number, line in lines if line.strip()}
    damaged = [number for number, record in parsed.items() if record is None]
    for number in damaged[:MOST_LINES_NAMED]:
        print(f"t2: warning: {path}:{number}: skipped this line, which is not a benchmark record", file=sys.stderr)
    if further := damaged[MOST_LINES_NAMED:]:
        print(f"t2: warning: {path}: skipped {len(further)} more such lines", file=sys.stderr)
    return list(filter(None, parsed.values()))


def read_folder(folder: Path) -> list[Record]:
    """Oldest first."""
    everything = (record for path in sorted(folder.glob("*.jsonl")) for record in _read(path))
    return sorted(everything, key=lambda record: record["date"])


def _origin(record: Record) -> str:
    return f"{record['machine']['processor']} {record.get('host', '')}".strip()


def load_records(folder: Path, machine: str = "") -> list[Record]:
    """The newest secure record of each cell, from the kind of machine that made the newest of all.

    `machine`, if given, is part of a processor's or a host's name.

    A cell that was stopped by a limit, or whose library was missing, keeps an earlier measurement if it has one.
    """
    records = [record for record in read_folder(folder) if not any(map(record["params"].get, NOT_FOR_FIGURES))]
    if not records:
        raise PlotError(f"{folder} holds no records; make some with `t2 bench --out {folder}`")
    named = [record for record in records if machine.lower() in _origin(record).lower()]
    if not named:
        raise PlotError(f"no record is from {machine!r}; there are {'; '.join(sorted(set(map(_origin, records))))}")
    comparable = [record for record in named if record["machine"] == named[-1]["machine"]]
    if left_out := len(named) - len(comparable):
        print(
            f"t2: warning: left out {left_out} older records from other machines; --machine picks one", file=sys.stderr
        )
    newest: dict[tuple[Any, ...], Record] = {}
    for record in comparable:
        was_measured = newest.get(cell_of(record), {}).get("status") in ("ok", "wrong")
        if not (was_measured and record["status"] in ("timeout", "out_of_memory", "unsupported")):
            newest[cell_of(record)] = record
    return list(newest.values())

"""Reads benchmark records, and picks those that a figure may show."""

import json
import statistics
import sys
from pathlib import Path
from typing import Any

NEWEST_FORMAT = 1
# Of the median, between the quartiles.
WIDEST_STABLE_SPREAD = 0.2
# Runs with one of these parameters are tests, not measurements.
NOT_FOR_FIGURES = ("insecure", "rehearsed_gpus")

Record = dict[str, Any]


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


def _read(path: Path) -> list[Record]:
    records = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            if record["format"] > NEWEST_FORMAT:
                raise PlotError(f"{path}:{number}: record format {record['format']} needs a newer T2")
            _ = cell_of(record), size_of(record), record["date"], record["machine"], record["status"]
        except (ValueError, KeyError, TypeError):
            raise PlotError(f"{path}:{number}: this line is not a benchmark record") from None
        records.append(record)
    return records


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

"""Picks the benchmark records that a figure may show."""

import sys
from pathlib import Path

from t2.formats.report import Record
from t2.formats.results import CellKey, cell_of, read_folder, size_without_width


class PlotError(Exception):
    """The records or the request cannot give a figure."""


def size_of(record: Record) -> str:
    return size_without_width(record.benchmark)


def labels_of(record: Record) -> list[str]:
    """Returns the parts of a record's size, among which are the labels of its variants."""
    return size_of(record).split(", ")


def seconds_a_slot(record: Record) -> float:
    return float(record.seconds["eval"] / record.params.slots)


def _is_a_test(record: Record) -> bool:
    return bool(record.params.insecure or record.params.rehearsed_gpus)


def _origin(record: Record) -> str:
    return f"{record.machine.processor} {record.host}".strip()


def load_records(folder: Path, machine: str = "") -> list[Record]:
    """Returns the newest secure record of each cell, from the kind of machine that made the newest of all.

    `machine`, if given, is part of a processor's or a host's name.

    A cell that was stopped by a limit, or whose library was missing, keeps an earlier measurement if it has one.
    """
    records = [record for record in read_folder(folder) if not _is_a_test(record)]
    if not records:
        raise PlotError(f"{folder} holds no records; make some with `t2 bench --out {folder}`")
    named = [record for record in records if machine.lower() in _origin(record).lower()]
    if not named:
        raise PlotError(f"no record is from {machine!r}; there are {'; '.join(sorted(set(map(_origin, records))))}")
    comparable = [record for record in named if record.machine == named[-1].machine]
    if left_out := len(named) - len(comparable):
        print(
            f"t2: warning: left out {left_out} older records from other machines; --machine picks one", file=sys.stderr
        )
    newest: dict[CellKey, Record] = {}
    for record in comparable:
        was_measured = cell_of(record) in newest and newest[cell_of(record)].status in ("ok", "wrong")
        if not (was_measured and record.status in ("timeout", "out_of_memory", "unsupported")):
            newest[cell_of(record)] = record
    return list(newest.values())

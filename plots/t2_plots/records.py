"""Reads the records that a figure may show."""

import json
import sys
from pathlib import Path
from typing import Any

NEWEST_FORMAT = 1

Record = dict[str, Any]


class PlotError(Exception):
    """The records or the request cannot give a figure."""


def cell_of(record: Record) -> tuple[Any, ...]:
    params = record["params"]
    settings = (params[key] for key in ("backend", "encoding", "scheme", "optimisation", "threads", "device"))
    return record["benchmark"]["name"], record["benchmark"]["size"], *settings


def _read(path: Path) -> list[Record]:
    records = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            if record["format"] > NEWEST_FORMAT:
                raise PlotError(f"{path}:{number}: record format {record['format']} needs a newer T2")
            cell_of(record)
        except (ValueError, KeyError, TypeError):
            raise PlotError(f"{path}:{number}: this line is not a benchmark record") from None
        records.append(record)
    return records


def load_records(folder: Path) -> list[Record]:
    """The newest secure record of each cell, from the machine that made the newest of all."""
    everything = (record for path in sorted(folder.glob("*.jsonl")) for record in _read(path))
    records = sorted(
        (record for record in everything if not record["params"].get("insecure")), key=lambda record: record["date"]
    )
    if not records:
        raise PlotError(f"{folder} holds no records; make some with `t2 bench --out {folder}`")
    comparable = [record for record in records if record["machine"] == records[-1]["machine"]]
    if left_out := len(records) - len(comparable):
        print(f"t2: warning: left out {left_out} older records from other machines", file=sys.stderr)
    return list({cell_of(record): record for record in comparable}.values())

"""Writes records as CSV, with one row of the table for each."""

import csv
from typing import TextIO

from t2.formats.report import Record

# The columns, grouped by the part of the record that holds them.
COLUMNS = {
    "benchmark": ["name", "size", "width"],
    "params": [
        *("backend", "scheme", "encoding", "optimisation", "threads", "device"),
        *("ring_degree", "log_qp", "plain_modulus", "security_bits", "slots"),
    ],
    "": ["status", "reason", "max_error", "library", "version", "commit", "date", "run"],
    "seconds": ["compile", "keygen", "encrypt", "prepare", "eval", "decrypt"],
    "bytes": ["keys", "inputs", "outputs", "peak_rss"],
    "circuit": ["hash", "depth", "mul", "mul_plain", "relin", "rotate", "bootstrap"],
    "machine": ["processor", "cores", "memory_gib"],
}


def _as_data(value: object) -> object:
    """Puts an apostrophe before text that starts like a formula, which a spreadsheet would run."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_csv(records: list[Record], file: TextIO) -> None:
    columns = [(part, name) for part, names in COLUMNS.items() for name in names] + [("", "host")]
    writer = csv.writer(file)
    writer.writerow(f"{part}.{name}".lstrip(".") for part, name in columns)
    for record in records:
        fields = record.as_json()
        parts = {part: own for part, own in fields.items() if isinstance(own, dict)} | {"": fields}
        writer.writerow(_as_data(parts[part].get(name)) for part, name in columns)

"""Writes records as CSV, with one row of the table for each."""

from collections.abc import Iterator
from typing import TextIO

from t2.formats.report import Record
from t2.formats.spreadsheet import write_rows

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


def _rows(folders: dict[str, list[Record]]) -> Iterator[list[object]]:
    columns = [(part, name) for part, names in COLUMNS.items() for name in names]
    columns += [("", "host"), ("", "folder"), ("circuit", "instances")]
    yield [f"{part}.{name}".lstrip(".") for part, name in columns]
    for folder, records in folders.items():
        for record in records:
            fields = record.as_json() | {"folder": folder}
            parts = {part: own for part, own in fields.items() if isinstance(own, dict)} | {"": fields}
            yield [parts[part].get(name) for part, name in columns]


def write_csv(folders: dict[str, list[Record]], file: TextIO) -> None:
    write_rows(_rows(folders), file)

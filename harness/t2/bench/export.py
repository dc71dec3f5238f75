"""Records as CSV, one row each."""

import csv
from typing import Any, TextIO

from t2.runtime.checking import Record

# By the part of the record that holds them.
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


def _as_data(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_csv(records: list[Record], file: TextIO) -> None:
    columns = [(part, name) for part, names in COLUMNS.items() for name in names] + [("", "host")]
    writer = csv.writer(file)
    writer.writerow(f"{part}.{name}".lstrip(".") for part, name in columns)
    for record in records:
        writer.writerow(_as_data((record.get(part, {}) if part else record).get(name)) for part, name in columns)

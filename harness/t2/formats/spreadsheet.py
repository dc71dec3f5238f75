"""Writes CSV that a spreadsheet can safely open."""

import csv
from collections.abc import Iterable
from typing import TextIO


def _as_data(value: object) -> object:
    """Puts an apostrophe before text that starts like a formula, which a spreadsheet would run."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_rows(rows: Iterable[Iterable[object]], file: TextIO) -> None:
    csv.writer(file).writerows(map(_as_data, row) for row in rows)

"""Numbers from CSV, as spreadsheets and people write it. What could mean two things is refused."""

import csv
import io
import re
from dataclasses import dataclass
from functools import cached_property

from t2.layout import Number

_INTEGER = re.compile(r"([-+]?[0-9]{1,400})(?:\.0*)?")
_REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# The mark could separate decimals or thousands.
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")

# Here there is no doubt which mark separates thousands.
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:(,)(?:[0-9]{3},)*[0-9]{3}\.[0-9]+|(\.)(?:[0-9]{3}\.)*[0-9]{3},[0-9]+)")

# A line's number, and its cells.
Row = tuple[int, list[str]]


def _tidied(cell: str) -> str:
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    grouped = _THOUSANDS.fullmatch(text)
    return text.replace(grouped[1] or grouped[2], "") if grouped else text


def _is_number(cell: str) -> bool:
    return bool(_REAL.fullmatch(cell.replace(",", ".")))


def _has_number(row: Row) -> bool:
    return any(map(_is_number, row[1]))


@dataclass(frozen=True)
class Sheet:
    # Those that are not blank, without the empty cells at their ends.
    rows: list[Row]
    delimiter: str

    @staticmethod
    def split(text: str) -> "Sheet":
        # A title may hold any mark, so the lines of numbers decide.
        numbers = "".join(re.findall(r'^[-+0-9eE.,;" \t]*$', text.replace("\N{MINUS SIGN}", "-"), re.M)) or text
        delimiter = next((mark for mark in ";\t" if mark in numbers), ",")
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = []
        for record in reader:
            cells = list(map(_tidied, record))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append((reader.line_num, cells))
        if not rows:
            raise ValueError("the file is empty")
        return Sheet(rows, delimiter)

    @cached_property
    def header(self) -> int | None:
        """The first row of words that numbers follow. Any above it are a title."""
        rows = self.rows
        return next((i for i in range(len(rows) - 1) if not _has_number(rows[i]) and _has_number(rows[i + 1])), None)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """Those that some number uses beyond doubt."""
        cells = (cell for _, cells in self.rows for cell in cells if _is_number(cell) and not _GROUPED.fullmatch(cell))
        marks = {mark for cell in cells for mark in ".," if mark in cell}
        return marks or {"," if self.delimiter == ";" else "."}

    def number(self, cell: str, place: str) -> Number:
        if (grouped := _GROUPED.fullmatch(cell)) and self.decimal_marks != {grouped[1]}:
            mark = "comma" if grouped[1] == "," else "point"
            raise ValueError(
                f"{place}: the {mark} in {cell} could mark decimals or thousands; add a 0 at the end, or leave it out"
            )
        text = cell.replace(",", ".")
        if whole := _INTEGER.fullmatch(text):
            return int(whole[1])
        if _REAL.fullmatch(text):
            return float(text)
        raise ValueError(f"{place}: {cell[:40]!r} is not a number" if cell else f"{place}: the cell is empty")


def read_grid(text: str) -> list[list[Number]]:
    sheet = Sheet.split(text)
    first = next((i for i, row in enumerate(sheet.rows) if _has_number(row)), 0)
    return [
        [sheet.number(cell, f"line {line}, column {i + 1}") for i, cell in enumerate(cells)]
        for line, cells in sheet.rows[first:]
    ]


def read_columns(text: str) -> list[tuple[str, list[Number]]]:
    """By their headings. The compiler checks those, so taking the wrong row for them is never silent."""
    sheet = Sheet.split(text)
    (header_line, names), *body = sheet.rows[sheet.header or 0 :]
    for position, name in enumerate(names, 1):
        if not name or _is_number(name):
            raise ValueError(
                f"line {header_line}, column {position}: the first row must name the inputs; "
                "a grid with no header is passed as --input NAME=FILE"
            )
    for line, cells in body:
        if len(cells) > len(names):
            raise ValueError(
                f"line {line} has {len(cells)} cells, but the header on line {header_line} has {len(names)}"
            )
    columns = []
    for position, name in enumerate(names):
        column = [(line, cells[position] if position < len(cells) else "") for line, cells in body]
        # Inputs differ in length, so a column may end early.
        while column and not column[-1][1]:
            column.pop()
        columns.append((name, [sheet.number(cell, f"line {line}, input {name}") for line, cell in column]))
    return columns

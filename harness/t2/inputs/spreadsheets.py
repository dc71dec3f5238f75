"""Reads numbers from CSV as spreadsheets and people write it. Ambiguous text is refused or marked."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from t2.formats.report import Number

_INTEGER = re.compile(r"([-+]?[0-9]{1,400})(?:\.0*)?")
_REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# A number whose point or comma could separate either decimals or thousands.
GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")

# A number with both marks, which leaves no doubt which one separates thousands.
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:(,)(?:[0-9]{3},)*[0-9]{3}\.[0-9]+|(\.)(?:[0-9]{3}\.)*[0-9]{3},[0-9]+)")
# What a spreadsheet shows of a number: digits with separators, a percent sign or a currency.
_FORMATTED = re.compile(
    r"[-+]?(?:[$€£¥]\s?)?-?[0-9]+(?:[.,'\N{RIGHT SINGLE QUOTATION MARK}\s][0-9]{3})*(?:[.,][0-9]+)?\s?[%$€£¥]?"
)

_LINES_THAT_SHOW_THE_DELIMITER = 200

# A line's number, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Doubt:
    """Numbers that were not read as thousands, but could be. The compiler decides, by the input's type and range."""

    # These three fields describe the first such number.
    problem: str
    read_as: str
    fix: str
    # The value of each such number if it is read as thousands.
    thousands: list[int]
    # Whether all the values are whole, and some are written without decimals.
    among_integers: bool = False


def merged(doubts: Sequence[Doubt], *, among_integers: bool = False) -> Doubt | None:
    thousands = sorted({value for doubt in doubts for value in doubt.thousands})
    return replace(doubts[0], thousands=thousands, among_integers=among_integers) if doubts else None


def doubt_about_decimals(cell: str, place: str) -> Doubt:
    """Describes the doubt about a cell such as 1.000, whose mark could separate decimals or thousands."""
    thousands, mark = int(re.sub("[.,]", "", cell)), "comma" if "," in cell else "point"
    decimal = cell[:-4] if cell.endswith("000") else f"{cell}0"
    return Doubt(
        f"{place}: the {mark} in {cell} could mark decimals or thousands",
        "decimals",
        f"write {thousands} or {decimal}, whichever is meant",
        [thousands],
    )


def doubt_about_groups(text: str, place: str, fix: str) -> Doubt:
    """Describes the doubt about text such as 1,000 that was read as several numbers."""
    thousands = int(re.sub(r"\..*|[,\s]", "", text))
    problem = f"{place}: {text} could be one number or several"
    return Doubt(problem, "several", f"for one, write {thousands}; for several, {fix}", [thousands])


@dataclass(frozen=True)
class Column:
    heading: str
    # The column's position, counted from 1.
    position: int
    values: list[Number] = field(default_factory=list)
    doubt: Doubt | None = None
    # Why the column could not be read. That matters only if the program has an input of its name.
    fault: str | None = None


@dataclass(frozen=True)
class Grid:
    rows: list[list[Number]]
    doubt: Doubt | None
    # A description of each column that is not in `rows`.
    left_out: list[str]


def _tidied(cell: str) -> str:
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    grouped = _THOUSANDS.fullmatch(text)
    return text.replace(grouped[1] or grouped[2], "") if grouped else text


def _is_number(cell: str) -> bool:
    return bool(_REAL.fullmatch(cell.replace(",", ".")))


def _is_text(cell: str) -> bool:
    return bool(cell) and not _is_number(cell)


def _has_number(row: Row) -> bool:
    return any(_is_number(cell) or _FORMATTED.fullmatch(cell) for cell in row[1])


def _cell(cells: list[str], position: int) -> str:
    return cells[position] if position < len(cells) else ""


def _records(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, list(map(_tidied, record))) for record in reader)


def _delimiter(text: str) -> str:
    """Picks the delimiter from the lines of numbers, or else the marks beside numbers, as text may hold any mark."""
    numbers = "".join(re.findall(r'^[-+0-9eE.,;" \t]*$', text.replace("\N{MINUS SIGN}", "-"), re.M))
    if mark := next((mark for mark in ";\t" if mark in numbers), None):
        return mark

    def lines_split_by(mark: str) -> int:
        rows = islice(_records(text, mark), _LINES_THAT_SHOW_THE_DELIMITER)
        return sum(len(cells) > 1 and any(map(_is_number, cells)) for _, cells in rows)

    # A decimal comma splits a line too, so the comma loses a tie unless a line of numbers has one.
    counts = {mark: lines_split_by(mark) for mark in (",;\t" if "," in numbers else ";\t,")}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ","


@dataclass(frozen=True)
class Sheet:
    # The lines that are not blank, without the empty cells at their ends.
    rows: list[Row]
    delimiter: str
    # The number of cells in each line, including the empty ones at its end.
    widths: dict[int, int]

    @staticmethod
    def split(text: str) -> "Sheet":
        delimiter, rows, widths = _delimiter(text), [], {}
        for line, cells in _records(text, delimiter):
            widths[line] = len(cells)
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append((line, cells))
        if not rows:
            raise ValueError("the file is empty")
        return Sheet(rows, delimiter, widths)

    @cached_property
    def header(self) -> int | None:
        """The index of the first line of text that a line of numbers follows. Any lines above it are a title."""
        rows = self.rows
        return next((i for i in range(len(rows) - 1) if not _has_number(rows[i]) and _has_number(rows[i + 1])), None)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that some number in the sheet uses beyond doubt."""
        cells = (cell for _, cells in self.rows for cell in cells if _is_number(cell) and not GROUPED.fullmatch(cell))
        return {mark for cell in cells for mark in ".," if mark in cell}

    def number(self, cell: str, place: str, doubts: list[Doubt]) -> Number:
        """Parses a cell, and adds to `doubts` if only the delimiter says that its mark is the decimal one."""
        if (grouped := GROUPED.fullmatch(cell)) and self.decimal_marks != {grouped[1]}:
            doubts.append(doubt_about_decimals(cell, place))
            if self.decimal_marks or grouped[1] != ("," if self.delimiter == ";" else "."):
                raise ValueError(f"{doubts[-1].problem}; {doubts[-1].fix}")
        text = cell.replace(",", ".")
        if whole := _INTEGER.fullmatch(text):
            return int(whole[1])
        if _REAL.fullmatch(text):
            return float(text)
        if not cell:
            raise ValueError(f"{place}: the cell is empty")
        advice = ""
        if _FORMATTED.fullmatch(cell):
            advice = "; write one number in each cell, with no unit and no marks between thousands"
        elif all(map(_is_number, cell.split())):
            advice = "; spaces do not separate cells, so put commas between the numbers"
        raise ValueError(f"{place}: {cell[:40]!r} is not a number{advice}")

    def split_thousands(self, rows: list[Row], position: int, name: str) -> list[Doubt]:
        """Finds where an unquoted 1,000 may have put its last digits into the next column, unseen among its remarks."""
        if self.delimiter != ",":
            return []
        has_remarks = any(_is_text(_cell(cells, position + 1)) for _, cells in rows)
        pairs = ((line, f"{_cell(cells, position)},{_cell(cells, position + 1)}") for line, cells in rows)
        return [
            doubt_about_groups(pair, f"line {line}, {name}", "put semicolons between the file's cells")
            for line, pair in pairs
            if GROUPED.fullmatch(pair) and (has_remarks or pair.endswith(",000"))
        ]


def _among_integers(cells: list[str]) -> bool:
    wholes = [_INTEGER.fullmatch(cell.replace(",", ".")) for cell in cells]
    return all(wholes) and any(whole and whole[0] == whole[1] for whole in wholes)


def _split_header(sheet: Sheet) -> tuple[list[str], list[Row]]:
    """Returns a grid's headings, if any, and its rows. The column numbers that pandas writes count as headings."""
    first = next((i for i, row in enumerate(sheet.rows) if _has_number(row)), 0)
    cells = sheet.rows[first][1]
    if cells == ["", *map(str, range(len(cells) - 1))] and sheet.rows[first + 1 :]:
        first += 1
    return sheet.rows[first - 1][1] if first else [], sheet.rows[first:]


def read_grid(text: str) -> Grid:
    """Reads a grid, leaving out columns of no numbers and an index: a first column that alone has no heading."""
    sheet = Sheet.split(text)
    headings, body = _split_header(sheet)
    width = max(len(cells) for _, cells in body)
    left_out = {}
    if len(headings) == width > 1 and not headings[0] and all(headings[1:]):
        left_out[0] = "1 (no heading)"
    for position in range(width):
        cells = [cell for _, cells in body if (cell := _cell(cells, position))]
        # Under no heading, a lone row's words are more likely to be mistyped numbers.
        if cells and (headings or len(body) > 1) and not _has_number((0, cells)):
            left_out.setdefault(position, f"{position + 1} (no numbers)")
        elif not cells and len(body) > 1:
            left_out.setdefault(position, f"{position + 1} (empty)")
    if len(left_out) == width:
        left_out.clear()

    doubts: list[Doubt] = []
    kept = [[(line, i, cell) for i, cell in enumerate(cells) if i not in left_out] for line, cells in body]
    rows = [[sheet.number(cell, f"line {line}, column {i + 1}", doubts) for line, i, cell in row] for row in kept]
    for (line, _), row in zip(body, rows, strict=True):
        if not row:
            raise ValueError(f"line {line} has no value")
    among_integers = bool(doubts) and _among_integers([cell for row in kept for *_, cell in row])
    doubts += (doubt for i in range(width - 1) for doubt in sheet.split_thousands(body, i, f"column {i + 1}"))
    return Grid(rows, merged(doubts, among_integers=among_integers), list(left_out.values()))


def _check_width(sheet: Sheet, header: Row, row: Row) -> None:
    """Raises if anything but remarks lies beyond the last heading, as the end of a number split by a comma would."""
    (header_line, names), (line, cells) = header, row
    beyond = cells[len(names) :]
    continues_remark = _is_text(_cell(cells, len(names) - 1))
    has_own_column = len(cells) <= sheet.widths[header_line] and not any(map(_is_number, beyond))
    if beyond and not (continues_remark or has_own_column):
        advice = "give each column a heading"
        if sheet.delimiter == ",":
            advice += ", and write numbers without commas"
        raise ValueError(
            f"line {line} has {len(cells)} cells, but the header on line {header_line} has {len(names)}: "
            f"{sheet.delimiter.join(cells)[:60]!r}; {advice}"
        )


def _read_column(sheet: Sheet, body: list[Row], position: int, name: str) -> Column:
    column = [(line, _cell(cells, position)) for line, cells in body]
    # Inputs differ in length, so a column may end early.
    while column and not column[-1][1]:
        column.pop()
    doubts: list[Doubt] = []
    try:
        values = [sheet.number(cell, f"line {line}, input {name}", doubts) for line, cell in column]
    except ValueError as error:
        return Column(name, position + 1, fault=str(error))
    among_integers = bool(doubts) and _among_integers([cell for _, cell in column])
    doubts += sheet.split_thousands(body, position, f"input {name}")
    return Column(name, position + 1, values, merged(doubts, among_integers=among_integers))


def read_columns(text: str) -> tuple[int, list[Column]]:
    """Returns the header's line number and the columns. The compiler refuses a header that names no input."""
    sheet = Sheet.split(text)
    header, *body = sheet.rows[sheet.header or 0 :]
    header_line, names = header
    if not any(map(_is_text, names)):
        raise ValueError(
            f"line {header_line}: the first row must name the inputs; "
            "a grid with no header is passed as --input NAME=FILE"
        )
    for row in body:
        _check_width(sheet, header, row)
    return header_line, [
        _read_column(sheet, body, position, name) if name else Column("", position + 1)
        for position in range(sheet.widths[header_line])
        if (name := _cell(names, position)) or any(_cell(cells, position) for _, cells in body)
    ]

"""A table as data, from which its picture, LaTeX, Markdown and CSV are made."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from t2.base.wording import duration
from t2.formats.report import Record
from t2_plots.style import failure, gain_text

NOTHING_MEASURED = "Nothing in this table was measured."


@dataclass(frozen=True)
class Cell:
    text: str = ""
    # The numbers behind the text, by their units. The CSV has a column for each.
    numbers: Mapping[str, float] = field(default_factory=dict)


def time_cell(seconds: float) -> Cell:
    return Cell(duration(seconds), {"seconds": seconds})


def count_cell(count: int, unit: str = "") -> Cell:
    return Cell(f"{count:,}", {unit: count})


def gain_cell(gain: float) -> Cell:
    return Cell(gain_text(gain), {"": gain})


def result_cell(record: Record | None) -> Cell:
    """Returns the server's time, or why there is none."""
    return time_cell(record.seconds["eval"]) if record and record.status == "ok" else Cell(failure(record))


@dataclass(frozen=True)
class Part:
    """Rows under one title. A heading may have several lines, and a short row ends in empty cells."""

    title: str
    headings: list[str]
    rows: list[list[Cell]]


@dataclass(frozen=True)
class Line:
    """One line of a typeset table. A title spans all columns."""

    kind: Literal["title", "headings", "row"]
    texts: list[str]


@dataclass(frozen=True)
class Table:
    parts: list[Part]
    caption: str

    @property
    def columns(self) -> int:
        return max(len(part.headings) for part in self.parts)

    def lines(self) -> Iterator[Line]:
        """Yields the lines from top to bottom. Headings are repeated only where they change."""

        def padded(texts: list[str]) -> list[str]:
            return texts + [""] * (self.columns - len(texts))

        headings: list[str] = []
        for part in self.parts:
            if part.headings != headings:
                headings = part.headings
                yield Line("headings", padded(headings))
            yield Line("title", [part.title])
            yield from (Line("row", padded([cell.text for cell in row])) for row in part.rows)

    def rows(self) -> Iterator[dict[str, object]]:
        """Yields the numbers, for the CSV. A cell without numbers gives its text, in the same column."""
        for part in self.parts:
            names = [" ".join(heading.split()) for heading in part.headings]
            units = [
                next((next(iter(row[column].numbers)) for row in part.rows if row[column:] and row[column].numbers), "")
                for column in range(len(names))
            ]
            for row in part.rows:
                values: dict[str, object] = {"part": part.title}
                for name, first_unit, cell in zip(names, units, row, strict=False):
                    own: Mapping[str, object] = cell.numbers or {first_unit: cell.text}
                    values |= {name + f" ({unit})" * bool(unit): value for unit, value in own.items()}
                yield values

"""Chapters 4 to 6 of the dissertation: Juliet's programs, and Romeo's and HELM's circuits, all on CGGI."""

import re
from dataclasses import dataclass

from matplotlib.figure import Figure
from msgspec.structs import replace

from t2.base.wording import duration
from t2.formats.report import Record
from t2_plots.bars import Group, Panel, Row, Series, chart, measured_line, reading_guide
from t2_plots.published import published_table
from t2_plots.records import size_of
from t2_plots.style import failure, machine_name
from t2_plots.tables import TableRow, table_figure

ENCODINGS = ("bin", "lut", "radix")
# The series, encoding and level of a table's column.
Column = tuple[Series, str, int]


def _column(record: Record) -> Column:
    return Series.of(record), record.params.encoding, record.params.optimisation


def _in_order(records: list[Record]) -> list[Column]:
    return sorted(set(map(_column, records)), key=lambda own: (own[0].rank(), ENCODINGS.index(own[1]), own[2]))


def _for_one_cycle(record: Record) -> Record:
    if record.status != "ok":
        return record
    return replace(record, seconds={"eval": record.seconds["eval"] / (record.benchmark.cycles or 1)})


@dataclass(frozen=True)
class CircuitFigure:
    number: str
    title: str
    summary: str
    # The benchmark and a pattern for its sizes, by the title of each panel.
    panels: dict[str, tuple[str, str]]
    encodings: tuple[str, ...] = ENCODINGS

    @property
    def heading(self) -> str:
        return f"Figure {self.number}: {self.title}"

    def _of_panel(self, title: str, records: list[Record]) -> list[Record]:
        name, sizes = self.panels[title]
        return [
            record
            for record in records
            if record.benchmark.name == name
            and re.fullmatch(sizes, size_of(record))
            and record.params.scheme == "cggi"
            and record.params.encoding in self.encodings
        ]

    def own_records(self, records: list[Record]) -> list[Record]:
        return [record for title in self.panels for record in self._of_panel(title, records)]

    def draw(self, records: list[Record]) -> Figure:
        panels = [_panel(title, own) for title in self.panels if (own := self._of_panel(title, records))]
        shown = self.own_records(records)
        return chart(
            self.heading, f"{self.summary} Measured on {machine_name(shown)}. {reading_guide(shown)}", panels, 2
        )


def _panel(title: str, records: list[Record]) -> Panel:
    def label(record: Record) -> str:
        return f"{width} bits" if (width := record.benchmark.width) else size_of(record).partition(",")[0]

    groups = []
    for name in sorted(set(map(label, records)), key=lambda name: int(re.sub(r"\D", "", name))):
        own = {_column(record): record for record in records if label(record) == name}
        rows: dict[tuple[Series, str], Row] = {}
        for series, encoding, level in _in_order(list(own.values())):
            row = rows.setdefault((series, encoding), Row(f"{series}, {encoding}", series.backend))
            row.lines.append(measured_line(_for_one_cycle(own[series, encoding, level]), level, list(own.values())))
        groups.append(Group(name, list(rows.values())))
    return Panel(title, groups)


@dataclass(frozen=True)
class CircuitTable:
    number: str
    title: str
    # The name of the file of published data, and the headings of its columns.
    file: str
    published_columns: dict[str, str]
    source: str

    @property
    def heading(self) -> str:
        return f"Table {self.number}: {self.title}"

    @staticmethod
    def _of_row(row: dict[str, str], records: list[Record]) -> list[Record]:
        size = row["size"] + f", {row['bits']} bits" * bool(row["bits"])
        on_cggi = (record for record in records if record.params.scheme == "cggi")
        return [r for r in on_cggi if (r.benchmark.name, r.benchmark.size) == (row["benchmark"], size)]

    def own_records(self, records: list[Record]) -> list[Record]:
        return [record for row in published_table(self.file) for record in self._of_row(row, records)]

    def draw(self, records: list[Record], with_published: bool) -> Figure:
        shown = self.own_records(records)
        columns, published = _in_order(shown), self.published_columns if with_published else {}
        headings = [f"{series}\n{encoding} -O{level}" for series, encoding, level in columns]
        rows = [TableRow(["", *headings, *(f"Published\n{heading}" for heading in published.values())])]
        for row in published_table(self.file):
            own = {_column(record): record for record in self._of_row(row, shown)}
            ours = [_cell(own.get(column)) if row["benchmark"] else "not in the suite" for column in columns]
            theirs = [_published_cell(row, key) for key in published]
            rows.append(TableRow([row["title"], *ours, *theirs], "tfhe"))
        caption = f"Measured on {machine_name(shown)}, at 128-bit security, on one thread unless marked."
        caption += f" Published in Gouert's dissertation (2024), {self.source}." * with_published
        caption += " Its programs and netlists were not the same as ours." * with_published
        return table_figure(self.heading, caption, rows, [2.1, *[1.65] * len(columns), *[1.05] * len(published)])


def _cell(record: Record | None) -> str:
    if record is None:
        return failure(None)
    time = duration(record.seconds["eval"]) if record.status == "ok" else failure(record).removeprefix("skipped, ")
    return time + (f"\n{record.circuit.bootstrap:,} bootstraps" if record.circuit else "")


def _published_cell(row: dict[str, str], key: str) -> str:
    if not row[key]:
        return ""
    return f"{int(row[key]):,}" if key == "gates" else duration(float(row[key]))


ISCAS_85 = {"ISCAS'85": ("iscas", r"c\d+")}
ISCAS_89 = {"ISCAS'89, for each cycle": ("iscas", r"s\d+, 10 cycles")}
AMORTISED = (
    "A tenth of the time for ten cycles, from a secret state and with the inputs held. "
    "Logic that reaches no output by then is not run, and a limit is for all ten."
)
FIGURES = [
    CircuitFigure(
        "4.7",
        "Juliet's microbenchmarks",
        "By the size of a word. An encrypted number selects one of 20 terms, or one of 50 entries.",
        {
            "Fibonacci, by multiplexers": ("selected_fibonacci", "first 20, by multiplexers"),
            "Fibonacci, by products": ("selected_fibonacci", "first 20, by products"),
            "Factorial": ("factorial", "first 20"),
            "Private information retrieval": ("keyword_pir", "50 entries"),
        },
    ),
    CircuitFigure("5.2", "Combinational circuits, in gates", "One evaluation.", ISCAS_85, ("bin",)),
    CircuitFigure("5.3", "Sequential circuits, in gates", AMORTISED, ISCAS_89, ("bin",)),
    CircuitFigure("6.4", "Combinational circuits, in gates and tables", "One evaluation.", ISCAS_85),
    CircuitFigure("6.5", "Sequential circuits, in gates and tables", AMORTISED, ISCAS_89),
    CircuitFigure(
        "6.6", "Multipliers", "In gates, tables and digits.", {"The low half of a product": ("multiplier", ".*")}
    ),
]
TABLES = [
    CircuitTable(
        "4.2",
        "Juliet's benchmarks, on 16-bit words",
        "juliet",
        {"cpu": "CPU", "gpu": "GPU"},
        "on an AWS r5.12xlarge and a Tesla M60, at 80 bits",
    ),
    CircuitTable(
        "5.1",
        "Block ciphers",
        "romeo",
        {"cpu": "Romeo", "gates": "gate count"},
        "on one core of a Core i7-8650U, at 110 bits",
    ),
    CircuitTable(
        "6.1",
        "HELM's benchmarks",
        "helm",
        {
            "cpu": "gates",
            "gpu": "gates, GPU",
            "gates": "gate count",
            "lut": "tables",
            "arithmetic": "arithmetic",
            "romeo": "Romeo",
        },
        "on 48 threads of an AWS c5.12xlarge and an A100; Romeo uses one thread",
    ),
]

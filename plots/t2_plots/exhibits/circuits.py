"""Chapters 4 to 7 of the dissertation: the programs and circuits of Juliet, Romeo, HELM and ArctyrEX, on CGGI."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from t2.formats.report import Record
from t2_plots.chart import Chart, Panel, Series, measured
from t2_plots.exhibit import DISSERTATION, Exhibit, from_suite, preset_flags
from t2_plots.published import published_table
from t2_plots.records import grouped, labels_of, size_of
from t2_plots.style import ENCODINGS, measured_on
from t2_plots.table import Cell, Part, Table, count_cell, result_cell, time_cell

PRESET = "dissertation"
WORD_ENCODINGS = ("bin", "lut", "radix")
SHORT_NAMES = {"bin": "bits", "lut": "tables", "radix": "digits"}

# A line of a file of published data.
Row = dict[str, str]


def _in_order(records: list[Record]) -> list[Record]:
    return sorted(
        records, key=lambda record: (WORD_ENCODINGS.index(record.params.encoding), record.params.optimisation)
    )


@dataclass(frozen=True)
class CircuitFigure:
    number: str
    title: str
    summary: str
    # The benchmark and a pattern for its sizes, by the title of each panel.
    panels: dict[str, tuple[str, str]]
    encodings: tuple[str, ...] = WORD_ENCODINGS
    by_size: bool = False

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

    def build(self, records: list[Record], _with_published: bool) -> Chart:
        panels = [
            _panel(title, _in_order(own), by_size=self.by_size)
            for title in self.panels
            if (own := self._of_panel(title, records))
        ]
        return Chart(panels, f"{self.summary} {measured_on(records)}")

    def exhibit(self) -> Exhibit:
        flags = preset_flags(PRESET, *(name for name, _ in self.panels.values()))
        gather, after = from_suite(self.own_records), f"figure {self.number} of {DISSERTATION}"
        return Exhibit(f"figure-{self.number}", self.title, gather, self.build, flags, after)


def _panel(title: str, records: list[Record], *, by_size: bool) -> Panel:
    """Returns curves over the width of a word, or else a group of columns for each size or circuit."""
    if by_size:
        ordered = sorted(
            records, key=lambda record: math.prod(filter(None, map(int, record.benchmark.constants.values())))
        )
        sizes = [
            measured(each, labels_of(each)[0].removesuffix(" neurons"), ENCODINGS[each.params.encoding])
            for each in ordered
        ]
        return Panel(title, "columns", sizes)
    if all(record.benchmark.width for record in records):
        points = [
            measured(record, str(width), ENCODINGS[record.params.encoding], position=width)
            for record in records
            if (width := record.benchmark.width)
        ]
        return Panel(title, "curves", points, "bits in a word")
    points = [
        measured(
            each, size_of(each).partition(",")[0], ENCODINGS[each.params.encoding], shared_by=each.benchmark.cycles or 1
        )
        for each in records
    ]
    return Panel(title, "columns", sorted(points, key=lambda point: int(point.group[1:])), "circuit")


@dataclass(frozen=True)
class CircuitTable:
    number: str
    title: str
    # The name of the file of published data, and the headings of its columns of times.
    file: str
    published_times: dict[str, str]
    source: str

    @staticmethod
    def _of_row(row: Row, records: list[Record]) -> list[Record]:
        size = row["size"] + f", {row['bits']} bits" * bool(row["bits"])
        on_cggi = (record for record in records if record.params.scheme == "cggi")
        return [r for r in on_cggi if (r.benchmark.name, r.benchmark.size) == (row["benchmark"], size)]

    def own_records(self, records: list[Record]) -> list[Record]:
        return [record for row in published_table(self.file) for record in self._of_row(row, records)]

    def _part(
        self,
        title: str,
        records: list[Record],
        ours: Callable[[Record | None], Cell],
        published: dict[str, str],
        theirs: Callable[[str], Cell],
    ) -> Part:
        def column(record: Record) -> str:
            return f"{SHORT_NAMES[record.params.encoding]},\n-O{record.params.optimisation}"

        columns, rows = list(dict.fromkeys(map(column, _in_order(records)))), []
        for row in published_table(self.file):
            own = {column(record): record for record in self._of_row(row, records)}
            cells = [ours(own.get(name)) for name in columns]
            rows.append([Cell(row["title"]), *cells, *(theirs(row[key]) if row[key] else Cell() for key in published)])
        return Part(title, ["benchmark", *columns, *published.values()], rows)

    def build(self, records: list[Record], with_published: bool) -> Table:
        times = self.published_times if with_published else {}
        gates = {"gates": "published\ngates"} if with_published and "gates" in published_table(self.file)[0] else {}
        parts = []
        for series, own in sorted(grouped(records, Series.of).items(), key=lambda item: item[0].rank()):
            parts += [
                self._part(f"Server time on {series}", own, result_cell, times, lambda text: time_cell(float(text))),
                self._part(f"Bootstraps on {series}", own, _bootstraps, gates, lambda text: count_cell(int(text))),
            ]
        published = (
            f" The columns that name another compiler are its published times, {self.source}. "
            "Its programs and netlists were not the same as ours."
        )
        return Table(parts, measured_on(records) + published * with_published)

    def exhibit(self) -> Exhibit:
        gather, after = from_suite(self.own_records, PRESET), f"table {self.number} of {DISSERTATION}"
        return Exhibit(f"table-{self.number}", self.title, gather, self.build, preset_flags(PRESET), after)


def _bootstraps(record: Record | None) -> Cell:
    if record is None or not record.circuit:
        return result_cell(record)
    return count_cell(record.circuit.bootstrap, "bootstraps")


ISCAS_85 = {"ISCAS'85": ("iscas", r"c\d+")}
ISCAS_89 = {"ISCAS'89, time for each cycle": ("iscas", r"s\d+, 10 cycles")}
AMORTISED = (
    "A tenth of the time for ten cycles, from a secret state and with the inputs held. "
    "Logic that reaches no output by then is not run, and a limit is for all ten."
)
FIGURES = [
    CircuitFigure(
        "4.7",
        "Juliet's microbenchmarks",
        "An encrypted number selects one of 20 terms, or one of 50 entries.",
        {
            "Fibonacci, by multiplexers": ("selected_fibonacci", "first 20, by multiplexers"),
            "Fibonacci, by products": ("selected_fibonacci", "first 20, by products"),
            "Factorial": ("factorial", "first 20"),
            "Private information retrieval": ("keyword_pir", "50 entries"),
        },
    ),
    CircuitFigure(
        "4.8",
        "Simon, by the size of its block",
        "One block of two words, with its key schedule: Simon 32/64, 48/96, 64/128, 96/96 and 128/128. "
        "The published figure, which sets Juliet beside T2, E3 and VSP, gives no numbers.",
        {"Simon": ("simon", r"\d+/\d+, \d\d rounds")},
    ),
    CircuitFigure("5.2", "Combinational circuits, in gates", "One evaluation of each circuit.", ISCAS_85, ("bin",)),
    CircuitFigure("5.3", "Sequential circuits, in gates", AMORTISED, ISCAS_89, ("bin",)),
    CircuitFigure("6.4", "Combinational circuits, in gates and tables", "One evaluation of each circuit.", ISCAS_85),
    CircuitFigure("6.5", "Sequential circuits, in gates and tables", AMORTISED, ISCAS_89),
    CircuitFigure(
        "6.6", "Multipliers", "The product is written in Verilog.", {"The low half of a product": ("multiplier", ".*")}
    ),
    CircuitFigure(
        "7.1",
        "ArctyrEX's applications",
        "Every operand is encrypted. The largest sizes are the paper's, which ran them on 256 threads and on GPUs.",
        {
            "Dot product, 32 bits": ("dot_product", r"n = \d+, whole words"),
            "Network for MNIST, 16 bits": ("secret_network", r"(8-3-2|256-30-10) neurons, sign"),
        },
        by_size=True,
    ),
]
TABLES = [
    CircuitTable(
        "4.2",
        "Juliet's benchmarks, on 16-bit words",
        "juliet",
        {"cpu": "Juliet,\nCPU", "gpu": "Juliet,\nGPU"},
        "on an AWS r5.12xlarge and a Tesla M60, at 80 bits",
    ),
    CircuitTable(
        "5.1",
        "Block ciphers",
        "romeo",
        {"cpu": "Romeo"},
        "on one core of a Core i7-8650U, at 110 bits",
    ),
    CircuitTable(
        "6.1",
        "HELM's benchmarks",
        "helm",
        {
            "cpu": "HELM,\ngates",
            "gpu": "HELM,\nGPU",
            "lut": "HELM,\ntables",
            "arithmetic": "HELM,\ndigits",
            "romeo": "Romeo",
        },
        "on 48 threads of an AWS c5.12xlarge and an A100; Romeo uses one thread",
    ),
]
EXHIBITS = [figure.exhibit() for figure in FIGURES] + [table.exhibit() for table in TABLES]

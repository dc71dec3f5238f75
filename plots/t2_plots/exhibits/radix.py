"""Tables 3 and 5 to 9, and figure 3 of Kim, on 64-bit integers in CKKS."""

import math
from collections.abc import Callable
from functools import partial

from t2.formats.report import Record
from t2.formats.results import TFHE_PEER
from t2_plots.chart import Chart, Panel, measured
from t2_plots.exhibit import Exhibit, from_suite, preset_flags
from t2_plots.published import published_table
from t2_plots.records import Selector, finished, grouped, labels_of, server_seconds
from t2_plots.style import NOT_RUN, measured_on
from t2_plots.table import Cell, Part, Table, count_cell, gain_cell, result_cell, time_cell

PRESET = "radix"
ARITHMETIC = ("sum", "difference", "product", "comparison")
SHIFTS = ("right shift by 1", "left shift by 2")
PUBLISHED_LANES = 16384
PUBLISHED = "Published, on a Core i7-1360P"
RIVALS = {TFHE_PEER: "Against TFHE-rs's own integers", "tfhe": "Against T2 on TFHE-rs"}
# Table 3's most bootstraps for each operation, with their number for 16 digits.
BOUNDS = [
    *((name, "2u - 1", 31) for name in ARITHMETIC[:2]),
    ("product", "3u - 2", 46),
    ("comparison", "2u", 32),
    *((name, "u - x", 16) for name in SHIFTS),
]

Operation = tuple[str, int]


def _own(records: list[Record]) -> list[Record]:
    named = (record for record in records if record.benchmark.name == "radix_arithmetic")
    on_one_core = (record for record in named if (record.params.threads, record.params.device) == (1, "cpu"))
    return [record for record in on_one_core if len(labels_of(record)) > 1]


def ckks_records(records: list[Record]) -> list[Record]:
    return [record for record in _own(records) if record.params.scheme == "ckks"]


def both_schemes(records: list[Record]) -> list[Record]:
    return _own(records) if ckks_records(records) else []


def shift_records(records: list[Record]) -> list[Record]:
    shifts = [record for record in finished(ckks_records(records)) if "shift" in labels_of(record)[0]]
    return max(grouped(shifts, _lanes).values(), key=len, default=[])


def _operation(record: Record) -> Operation:
    return labels_of(record)[0], record.benchmark.width or 0


def _lanes(record: Record) -> int:
    return int(record.benchmark.constants["LANES"])


def _fullest(records: list[Record]) -> dict[Operation, Record]:
    """Returns each operation's run with the most lanes, and of those the fastest. A finished run beats any other."""

    def rank(record: Record) -> tuple[bool, int, float]:
        return record.status == "ok", _lanes(record), -record.seconds.get("eval", 0)

    return {_operation(record): record for record in sorted(records, key=rank)}


def _published() -> dict[Operation, dict[str, str]]:
    return {(row["operation"], int(row["bits"])): row for row in published_table("radix")}


def _caption(text: str, records: list[Record]) -> str:
    return f"CKKS runs all its lanes at once, on Lattigo. {text} {measured_on(records)}"


def _times(seconds: float, lanes: int) -> list[Cell]:
    return [count_cell(lanes), time_cell(seconds), time_cell(seconds / lanes)]


def _margin(bits: object) -> Cell:
    return Cell(f"{bits:.1f} bits", {"bits": bits}) if isinstance(bits, int | float) else Cell()


def table_5(records: list[Record], with_published: bool) -> Table:
    def row(name: str, record: Record | None) -> list[Cell]:
        if record is None or record.status != "ok":
            return [Cell(name), Cell(), result_cell(record)]
        return [
            Cell(name),
            count_cell(record.circuit.bootstrap),
            *_times(server_seconds(record), _lanes(record)),
            _margin(record.margin_bits),
        ]

    def published(name: str) -> list[Cell]:
        row = _published()[name, 64]
        margin = _margin(float(row["least_precision"]) - 1)
        return [Cell(name), count_cell(int(row["bootstraps"])), *_times(float(row["seconds"]), PUBLISHED_LANES), margin]

    headings, parts = ["operation", "bootstraps", "lanes", "latency", "time for\neach lane", "margin"], []
    for level, own in sorted(grouped(records, lambda record: record.params.optimisation).items()):
        found = _fullest(own)
        parts.append(Part(f"T2, -O{level}", headings, [row(name, found.get((name, 64))) for name in ARITHMETIC]))
    parts += [Part(PUBLISHED, headings, list(map(published, ARITHMETIC)))] * with_published
    return Table(parts, _caption("The margin is how far the worst lane's error is below one half.", records))


def _against(operation: Operation, ckks: tuple[float, int] | None, cggi: float | None) -> list[Cell]:
    """`ckks` is a latency, and the lanes that share it."""
    cells = [
        Cell(f"{operation[0]}, {operation[1]} bits"),
        *(_times(*ckks) if ckks else [Cell(), Cell(NOT_RUN), Cell()]),
    ]
    cells.append(time_cell(cggi) if cggi else Cell(NOT_RUN))
    if not (ckks and cggi):
        return cells
    seconds, lanes = ckks
    return [*cells, gain_cell(cggi * lanes / seconds), count_cell(math.ceil(seconds / cggi))]


def _comparison(operations: list[Operation], records: list[Record], with_published: bool) -> Table:
    in_ckks = {
        operation: (server_seconds(record), _lanes(record))
        for operation, record in _fullest(finished(ckks_records(records))).items()
    }

    def fastest(operation: Operation, backend: str) -> float | None:
        own = (
            record
            for record in finished(records)
            if (_operation(record), record.params.backend) == (operation, backend)
        )
        return min(map(server_seconds, own), default=None)

    def published(operation: Operation) -> list[Cell]:
        row = _published()[operation]
        return _against(operation, (float(row["seconds"]), PUBLISHED_LANES), float(row["tfhe_rs_seconds"]))

    headings = [
        "operation",
        "lanes",
        "CKKS,\nall lanes",
        "CKKS,\neach lane",
        "CGGI,\none lane",
        "CKKS's gain\nfor each lane",
    ]
    headings.append("lanes at which\nCKKS draws level")
    parts = [
        Part(title, headings, [_against(each, in_ckks.get(each), fastest(each, rival)) for each in operations])
        for rival, title in RIVALS.items()
    ]
    text = "Our times are the best of the levels and encodings that ran."
    if any(len(row) == len(headings) for part in parts for row in part.rows):
        text += (
            " CGGI pays for each lane, so with at least the lanes in the last column CKKS finishes first. "
            "That count is an upper bound, as CKKS is faster than shown when its lanes are few."
        )
    parts += [
        Part(f"{PUBLISHED}, against TFHE-rs's own integers", headings, list(map(published, operations)))
    ] * with_published
    return Table(parts, _caption(text, records))


def table_3(records: list[Record], with_published: bool) -> Table:
    levels = sorted(grouped(records, lambda record: record.params.optimisation).items())

    def row(name: str, formula: str, bound: int) -> list[Cell]:
        ours = (_fullest([record for record in own if record.circuit]).get((name, 64)) for _, own in levels)
        counts = [count_cell(record.circuit.bootstrap) if record else Cell(NOT_RUN) for record in ours]
        return [Cell(name), *counts, *[Cell(formula), count_cell(bound)] * with_published]

    headings = [
        "operation",
        *(f"-O{level}" for level, _ in levels),
        *["published\nbound", "at\nu = 16"] * with_published,
    ]
    parts = [Part("Words of 64 bits", headings, [row(*bound) for bound in BOUNDS])]
    text = "A word has u digits of 4 bits, and a shift drops x of them whole. A count needs no finished run."
    return Table(parts, _caption(text, records))


def _beside_rivals(number: int, records: list[Record], with_published: bool) -> Table:
    def published(row: dict[str, str]) -> list[Cell]:
        lanes = count_cell(int(row["lanes"])) if row["lanes"] else Cell()
        latency = time_cell(float(row["seconds"])) if row["seconds"] else Cell()
        name = Cell(f"{row['operation']}, {row['bits']} bits")
        return [name, Cell(row["security"]), lanes, latency, time_cell(float(row["seconds_each"]))]

    def ours(operation: Operation) -> list[list[Cell]]:
        name = Cell(f"{operation[0]}, {operation[1]} bits")
        own = sorted((record for record in finished(records) if _operation(record) == operation), key=_lanes)
        best = [min(each, key=server_seconds) for each in grouped(own, _lanes).values()]
        return [
            [name, count_cell(record.params.security_bits or 0), *_times(server_seconds(record), _lanes(record))]
            for record in best
        ] or [[name, Cell(), Cell(), Cell(NOT_RUN)]]

    rows = [row for row in published_table("radix-rivals") if int(row["table"]) == number]
    operations = dict.fromkeys((row["operation"], int(row["bits"])) for row in rows)
    headings = ["operation", "security,\nbits", "lanes", "latency", "time for\neach lane"]
    parts = [Part("T2", headings, [row for operation in operations for row in ours(operation)])]
    for method, own in grouped(rows, lambda row: row["method"]).items() if with_published else ():
        parts.append(Part(f"{method}, as published", headings, list(map(published, own))))
    text = (
        "Ours is the faster of the levels that ran." + " The published times are from other machines." * with_published
    )
    return Table(parts, _caption(text, records))


def figure_3(records: list[Record], _with_published: bool) -> Chart:
    points = [
        measured(record, str(steps), labels_of(record)[0].partition(" by")[0], position=float(steps))
        for record in records
        for steps in [record.benchmark.constants["STEPS"]]
    ]
    return Chart([Panel("", "curves", points, "bits shifted")], _caption(f"There are {_lanes(records[0]):,}.", records))


def _exhibit(
    kind: str, number: int, title: str, select: Selector, build: Callable[[list[Record], bool], Chart | Table]
) -> Exhibit:
    flags = preset_flags(PRESET) + " --scheme ckks --size shift" * (kind == "figure")
    after = f"{kind} {number} of Kim's paper on integers in CKKS"
    return Exhibit(f"radix-{kind}-{number}", title, from_suite(select, PRESET), build, flags, after)


WORDS_OF_64_BITS = [(name, 64) for name in (*ARITHMETIC, *SHIFTS)]
PRODUCTS = [("product", width) for width in (4, 8, 16, 32, 64)]
EXHIBITS = [
    _exhibit("table", 3, "Bootstraps for each operation in CKKS", ckks_records, table_3),
    _exhibit("table", 5, "64-bit operations in CKKS", ckks_records, table_5),
    _exhibit("table", 6, "64-bit operations, CKKS against CGGI", both_schemes, partial(_comparison, WORDS_OF_64_BITS)),
    _exhibit("table", 7, "Products by width, CKKS against CGGI", both_schemes, partial(_comparison, PRODUCTS)),
    _exhibit("table", 8, "Sums and products, beside a binary method", ckks_records, partial(_beside_rivals, 8)),
    _exhibit("table", 9, "Comparisons, beside a method in finite fields", ckks_records, partial(_beside_rivals, 9)),
    _exhibit("figure", 3, "Shifts of 64-bit words in CKKS", shift_records, figure_3),
]

"""Tables 5 to 7 and figure 3 of Kim, on 64-bit integers in CKKS."""

import math
from collections.abc import Callable

from matplotlib.figure import Figure

from t2.base.wording import duration
from t2.formats.report import Params, Record
from t2.formats.results import TFHE_PEER
from t2_plots.published import published_table
from t2_plots.records import labels_of
from t2_plots.style import add_title_and_caption, failure, library_colour, machine_name
from t2_plots.tables import TableRow, table_figure

TABLE_5 = "Radix, table 5: 64-bit operations in CKKS"
TABLE_6 = "Radix, table 6: 64-bit operations, CKKS against CGGI"
TABLE_7 = "Radix, table 7: Products by width, CKKS against CGGI"
FIGURE_3 = "Radix, figure 3: Shifts of 64-bit words in CKKS"
ARITHMETIC = ("sum", "difference", "product", "comparison")
SHIFTS = ("right shift by 1", "left shift by 2")
PUBLISHED_LANES = 16384
PUBLISHED = "Published, on a Core i7-1360P"

Operation = tuple[str, int]


def _own(records: list[Record]) -> list[Record]:
    named = (record for record in records if record.benchmark.name == "radix_arithmetic")
    return [record for record in named if len(labels_of(record)) > 1 and record.params.threads == 1]


def ckks_records(records: list[Record]) -> list[Record]:
    return [record for record in _own(records) if record.params.scheme == "ckks"]


def shift_records(records: list[Record]) -> list[Record]:
    return [record for record in ckks_records(records) if "shift" in labels_of(record)[0] and record.status == "ok"]


def _operation(record: Record) -> Operation:
    return labels_of(record)[0], record.benchmark.width or 0


def _for_each_lane(record: Record) -> float:
    return float(record.seconds["eval"] / int(record.benchmark.constants["LANES"]))


def _published() -> dict[Operation, dict[str, str]]:
    return {(row["operation"], int(row["bits"])): row for row in published_table("radix")}


def _caption(records: list[Record], text: str) -> str:
    return f"Measured on one thread of {machine_name(records)}, at 128-bit security, with 16,384 lanes in CKKS. {text}"


def table_5(records: list[Record], with_published: bool) -> Figure:
    own, columns = ckks_records(records), ["bootstraps", "latency", "for each lane", "margin"]
    rows = []
    for level in sorted({record.params.optimisation for record in own}):
        rows.append(TableRow([f"Lattigo, -O{level}", *columns]))
        found = {_operation(record): record for record in own if record.params.optimisation == level}
        for name in ARITHMETIC:
            record = found.get((name, 64))
            cells = ["", failure(record), "", ""]
            if record and record.status == "ok":
                times = [duration(record.seconds["eval"]), duration(_for_each_lane(record))]
                cells = [str(record.circuit.bootstrap), *times, f"{record.margin_bits} bits"]
            rows.append(TableRow([name, *cells], "lattigo"))
    if with_published:
        rows.append(TableRow([PUBLISHED, *columns]))
        for name in ARITHMETIC:
            row = _published()[name, 64]
            seconds, margin = float(row["seconds"]), float(row["least_precision"]) - 1
            cells = [row["bootstraps"], duration(seconds), duration(seconds / PUBLISHED_LANES), f"{margin:.1f} bits"]
            rows.append(TableRow([name, *cells], PUBLISHED))
    caption = _caption(own, "The margin is how far the worst lane's error is below one half.")
    return table_figure(TABLE_5, caption, rows, [2.6, 1.0, 2.2, 1.2, 1.0])


def _against(cggi: float | None, ckks: float | None, lanes: int) -> list[str]:
    """Returns the time on CGGI, CKKS's gain for each lane, and the number of lanes from which CKKS is faster."""
    if cggi is None or ckks is None:
        return [duration(cggi) if cggi else failure(None), "", ""]
    return [duration(cggi), f"{cggi * lanes / ckks:,.0f}x", f"{math.ceil(ckks / cggi):,}"]


def _comparison(title: str, operations: list[Operation], records: list[Record], with_published: bool) -> Figure:
    own = [record for record in _own(records) if record.status == "ok" and record.params.device == "cpu"]

    def fastest(operation: Operation, wanted: Callable[[Params], bool]) -> float | None:
        chosen = (record for record in own if _operation(record) == operation and wanted(record.params))
        return min((record.seconds["eval"] for record in chosen), default=None)

    def row(operation: Operation, ckks: float | None, peer: float | None, ours: float | None) -> list[str]:
        times = [duration(ckks), duration(ckks / PUBLISHED_LANES)] if ckks else [failure(None), ""]
        against = [*_against(peer, ckks, PUBLISHED_LANES), *_against(ours, ckks, PUBLISHED_LANES)]
        return [f"{operation[0]}, {operation[1]} bits", *times, *against]

    columns = ["CKKS", "for each lane", "TFHE-rs's own", "gain", "from lanes", "T2 on TFHE-rs", "gain", "from lanes"]
    rows = [TableRow(["Measured", *columns])]
    for operation in operations:
        ckks = fastest(operation, lambda params: params.scheme == "ckks")
        peer = fastest(operation, lambda params: params.backend == TFHE_PEER)
        ours = fastest(operation, lambda params: params.backend == "tfhe")
        rows.append(TableRow(row(operation, ckks, peer, ours), "lattigo"))
    if with_published:
        rows.append(TableRow([PUBLISHED, *columns[:5], "", "", ""]))
        for operation in operations:
            times = [float(_published()[operation][key]) for key in ("seconds", "tfhe_rs_seconds")]
            rows.append(TableRow([*row(operation, times[0], times[1], None)[:6], "", "", ""], PUBLISHED))
    text = (
        "Ours are the best of the levels and encodings that ran. A gain is CKKS's, for each lane. From so many lanes "
        "on, it finishes first; with fewer than 16,384 it is faster than shown, so that count is an upper bound."
    )
    return table_figure(title, _caption(_own(records), text), rows, [2.4, 0.8, 1.1, 1.2, 0.8, 0.9, 1.3, 0.8, 0.9])


def table_6(records: list[Record], with_published: bool) -> Figure:
    return _comparison(TABLE_6, [(name, 64) for name in (*ARITHMETIC, *SHIFTS)], records, with_published)


def table_7(records: list[Record], with_published: bool) -> Figure:
    return _comparison(TABLE_7, [("product", width) for width in (4, 8, 16, 32, 64)], records, with_published)


def figure_3(records: list[Record]) -> Figure:
    own = sorted(shift_records(records), key=lambda record: record.benchmark.constants["STEPS"])
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="bits shifted", ylabel="server time, in seconds", xlim=(0, 64))
    for level in sorted({record.params.optimisation for record in own}):
        for direction, style in (("left", "o-"), ("right", "s--")):
            if line := [r for r in own if r.params.optimisation == level and direction in labels_of(r)[0]]:
                steps = [record.benchmark.constants["STEPS"] for record in line]
                seconds = [record.seconds["eval"] for record in line]
                colour, label = library_colour("lattigo"), f"{direction}, -O{level}"
                axes.plot(steps, seconds, style, color=colour, alpha=1 if level else 0.5, label=label)
    axes.set_ylim(bottom=0)
    axes.legend()
    axes.grid(alpha=0.3)
    add_title_and_caption(figure, FIGURE_3, _caption(own, ""))
    return figure

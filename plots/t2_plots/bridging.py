"""Figures 1 to 4 of Chielle et al., on bridging bit-level and modular arithmetic."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from matplotlib.figure import Figure

from t2.base.wording import duration
from t2.formats.report import Record
from t2.formats.results import is_unstable
from t2_plots.bars import Group, Line, Panel, Row, Series, chart
from t2_plots.records import labels_of, seconds_a_slot
from t2_plots.style import failure, gain_text, machine_name

SIX_BENCHMARKS = tuple(f"bridged_{name}" for name in ("fib", "log", "max", "mux", "pks", "sor"))
SIGNS = ("unsigned", "signed")
GUIDE = "At 128-bit security. -O0 follows the paper's listings, and -O2 optimises. A cross is a cell with no time."


def _sign(record: Record) -> str | None:
    return next((label for label in labels_of(record) if label in SIGNS), None)


def _grouped(records: Iterable[Record], key: Callable[[Record], Any]) -> list[list[Record]]:
    return [list(group) for _, group in groupby(sorted(records, key=key), key)]


def _variant(record: Record) -> tuple[str, str]:
    return record.params.encoding, labels_of(record)[-1]


@dataclass(frozen=True)
class BridgingFigure:
    number: int
    title: str
    benchmarks: tuple[str, ...]
    caption: str
    # The rows of a group, by encoding and last label.
    rows: dict[tuple[str, str], str]
    # The row over which the others' gains are shown.
    baseline: tuple[str, str] | None = None
    is_for_each_slot: bool = False

    @property
    def heading(self) -> str:
        return f"Bridging, figure {self.number}: {self.title}"

    def own_records(self, records: list[Record]) -> list[Record]:
        named = (record for record in records if record.benchmark.name in self.benchmarks)
        return [record for record in named if _sign(record) and _variant(record) in self.rows]

    def _seconds(self, record: Record) -> float:
        is_shared = self.is_for_each_slot and "batched" in labels_of(record)
        return seconds_a_slot(record) if is_shared else float(record.seconds["eval"])

    def _line(self, record: Record, peers: list[Record]) -> Line:
        level = record.params.optimisation
        if record.status != "ok":
            reason = "refused as impractical" if "impractical" in record.reason else failure(record)
            return Line(f"-O{level}: {reason}", None, level)
        seconds = self._seconds(record)
        text = f"-O{level}: {duration(seconds)}" + ", unstable" * is_unstable(record)
        for peer in peers:
            is_baseline = (_variant(peer), peer.params.optimisation) == (self.baseline, level)
            if is_baseline and peer.status == "ok" and peer is not record:
                text += f", {gain_text(self._seconds(peer) / seconds)}"
        if not self.baseline:
            text += f", {record.circuit.mul:,} products"
        return Line(text, seconds, level)

    def _group(self, records: list[Record]) -> Group:
        first, order = records[0], list(self.rows)
        rows = [
            Row(
                self.rows[_variant(own[0])],
                first.params.backend,
                [self._line(record, records) for record in sorted(own, key=lambda r: r.params.optimisation)],
            )
            for own in _grouped(records, lambda record: order.index(_variant(record)))
        ]
        sign = f", {_sign(first)}" * bool(self.baseline)
        return Group(f"{first.benchmark.width} bits{sign}: {Series.of(first)}", rows)

    def _panel(self, records: list[Record]) -> Panel:
        def place(record: Record) -> tuple[object, ...]:
            is_signed = bool(self.baseline) and _sign(record) == "signed"
            return Series.of(record).rank(), is_signed, record.benchmark.width

        benchmark = records[0].benchmark
        sizes = labels_of(records[0])[: labels_of(records[0]).index(str(_sign(records[0])))]
        return Panel(", ".join([benchmark.title, *sizes]), list(map(self._group, _grouped(records, place))))

    def draw(self, records: list[Record]) -> Figure:
        own = self.own_records(records)
        by_subject = _grouped(own, lambda r: (r.benchmark.name, r.benchmark.constants.get("T", 0)))
        caption = f"Measured on {machine_name(own)}. {self.caption} {GUIDE}"
        return chart(self.heading, caption, list(map(self._panel, by_subject)), 3 if self.baseline else 2)


BY_SIGN = {("bridged", sign): sign for sign in SIGNS}
FIGURES = (
    BridgingFigure(1, "From bits to a residue", ("bits_to_residue",), "One conversion, in the ring 32768.", BY_SIGN),
    BridgingFigure(
        2,
        "From a residue to bits",
        ("residue_to_bits",),
        "One conversion of a residue that can be any, in the smallest ring that fits.",
        BY_SIGN,
    ),
    BridgingFigure(
        3,
        "Latency",
        SIX_BENCHMARKS,
        "Each has the smallest parameters that fit it. All but modulus 2 leave their slots to independent instances. "
        "A ratio is the gain over batched bits at the same level.",
        {
            ("bin", "modulus 2"): "bits, modulus 2",
            ("bin", "batched"): "bits, batched",
            ("bridged", "by hand"): "bridged by hand",
            ("bridged", "batched"): "bridged automatically",
        },
        ("bin", "batched"),
    ),
    BridgingFigure(
        4,
        "Time for each instance",
        SIX_BENCHMARKS,
        "With batching, the latency over the ring's slots. Without, bits run modulo 2, and at -O2 one bridged instance "
        "may spread over the slots. Bridges are placed automatically. A ratio is the gain over neither.",
        {
            ("bin", "modulus 2"): "neither",
            ("bridged", "unbatched"): "bridging",
            ("bin", "batched"): "batching",
            ("bridged", "batched"): "both",
        },
        ("bin", "modulus 2"),
        is_for_each_slot=True,
    ),
)

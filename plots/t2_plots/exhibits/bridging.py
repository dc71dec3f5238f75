"""Figures 1 to 4 of Chielle et al., on bridging bit-level and modular arithmetic."""

from dataclasses import dataclass, replace

from t2.base.wording import duration
from t2.formats.report import Record
from t2_plots.chart import SERVER_TIME, Chart, Panel, Point, Quantity, measured
from t2_plots.exhibit import Exhibit, from_suite, preset_flags
from t2_plots.records import grouped, labels_of
from t2_plots.style import gain_text, measured_on

PRESET, SOURCE = "bridging", "Chielle et al. (2022)"
SIX_BENCHMARKS = tuple(f"bridged_{name}" for name in ("fib", "log", "max", "mux", "pks", "sor"))
SIGNS = ("unsigned", "signed")
TIME_FOR_EACH_INSTANCE = Quantity("time for each instance", "seconds an instance", duration)

# A record's encoding and last label.
Variant = tuple[str, str]


def _sign(record: Record) -> str:
    return next((label for label in labels_of(record) if label in SIGNS), "")


def _variant(record: Record) -> Variant:
    return record.params.encoding, labels_of(record)[-1]


def _ending(records: list[Record]) -> str:
    return f"-O0 follows the paper's listings. {measured_on(records)}"


def _exhibit(figure: "Conversion | Benchmarks", benchmarks: tuple[str, ...]) -> Exhibit:
    def own_records(records: list[Record]) -> list[Record]:
        named = (record for record in records if record.benchmark.name in benchmarks and record.benchmark.width)
        return [record for record in named if _sign(record) and _variant(record) in figure.variants]

    name, after = f"bridging-figure-{figure.number}", f"figure {figure.number} of {SOURCE}"
    return Exhibit(
        name, figure.title, from_suite(own_records, PRESET), figure.build, preset_flags(PRESET, *benchmarks), after
    )


@dataclass(frozen=True)
class Conversion:
    """Curves of one conversion's time over the width of the word, with a panel for each modulus."""

    number: int
    title: str
    summary: str
    variants = tuple(("bridged", sign) for sign in SIGNS)

    def build(self, records: list[Record], _with_published: bool) -> Chart:
        ordered = sorted(records, key=lambda each: (each.benchmark.constants.get("T", 0), SIGNS.index(_sign(each))))
        panels = [
            Panel(modulus.capitalize(), "curves", list(map(self._point, own)), "bits in a word")
            for modulus, own in grouped(ordered, lambda record: labels_of(record)[0]).items()
        ]
        return Chart(panels, f"{self.summary} {_ending(records)}")

    @staticmethod
    def _point(record: Record) -> Point:
        width = record.benchmark.width or 0
        point = measured(record, str(width), _sign(record), position=width)
        return replace(point, details={**point.details, "products": record.circuit.mul if record.circuit else None})


@dataclass(frozen=True)
class Benchmarks:
    """Columns for the six benchmarks, at each width and sign."""

    number: int
    title: str
    summary: str
    variants: dict[Variant, str]
    # The variant over which gains are taken, and the one whose gain is written above its column.
    baseline: Variant
    featured: Variant
    quantity: Quantity = SERVER_TIME

    def _measured(self, record: Record) -> Point:
        is_shared = self.quantity is TIME_FOR_EACH_INSTANCE and "batched" in labels_of(record)
        group = f"{record.benchmark.width}-bit" + " signed" * (_sign(record) == "signed")
        return measured(
            record, group, self.variants[_variant(record)], shared_by=record.params.slots if is_shared else 1
        )

    def _with_gains(self, points: list[Point]) -> list[Point]:
        """Adds each gain over the baseline. The featured variant's is written out, at the highest level with one."""
        times = {(point.series, point.group, point.layer): point.number for point in points}
        gains = {
            index: baseline / point.number
            for index, point in enumerate(points)
            for series in [replace(point.series, detail=self.variants[self.baseline])]
            if point.number and (baseline := times.get((series, point.group, point.layer)))
        }
        featured = (index for index in gains if points[index].series.detail == self.variants[self.featured])
        columns = grouped(featured, lambda index: (points[index].series, points[index].group))
        written = {max(own, key=lambda index: points[index].layer) for own in columns.values()}
        highest = max(point.layer for point in points)
        return [
            replace(
                point,
                note=gain_text(gains[index]) + f" at -O{point.layer}" * (point.layer != highest)
                if index in written
                else "",
                details={**point.details, "gain": gains.get(index)},
            )
            for index, point in enumerate(points)
        ]

    def build(self, records: list[Record], _with_published: bool) -> Chart:
        def place(record: Record) -> tuple[object, ...]:
            benchmark = record.benchmark
            return (
                benchmark.name,
                SIGNS.index(_sign(record)),
                benchmark.width,
                list(self.variants).index(_variant(record)),
            )

        panels = [
            Panel(title, "columns", self._with_gains(list(map(self._measured, own))), quantity=self.quantity)
            for title, own in grouped(sorted(records, key=place), lambda record: record.benchmark.title).items()
        ]
        featured, baseline = self.variants[self.featured], self.variants[self.baseline]
        gains = f" A number is the gain of “{featured}” over “{baseline}” at one level, where both have a time."
        has_gains = any(point.note for panel in panels for point in panel.points)
        return Chart(panels, f"{self.summary}{gains * has_gains} {_ending(records)}")


LATENCY = Benchmarks(
    3,
    "Latency with and without bridging",
    "Each has the smallest parameters that fit it. All but modulus 2 leave their slots to independent instances.",
    {
        ("bin", "modulus 2"): "bits, modulus 2",
        ("bin", "batched"): "bits, batched",
        ("bridged", "by hand"): "bridged by hand",
        ("bridged", "batched"): "bridged automatically",
    },
    ("bin", "batched"),
    ("bridged", "batched"),
)
AMORTISED = Benchmarks(
    4,
    "Time for each instance, with bridging and batching",
    "With batching, the time is the latency over the ring's slots. Without, bits run modulo 2, and at -O2 one bridged "
    "instance may spread over the slots. Bridges are placed automatically.",
    {
        ("bin", "modulus 2"): "bits alone",
        ("bridged", "unbatched"): "bridging",
        ("bin", "batched"): "batching",
        ("bridged", "batched"): "bridging and batching",
    },
    ("bin", "modulus 2"),
    ("bridged", "batched"),
    TIME_FOR_EACH_INSTANCE,
)
EXHIBITS = [
    _exhibit(Conversion(1, "From bits to a residue", "One conversion, at ring degree 32768."), ("bits_to_residue",)),
    _exhibit(
        Conversion(2, "From a residue to bits", "One conversion of any residue, in the smallest ring that fits."),
        ("residue_to_bits",),
    ),
    _exhibit(LATENCY, SIX_BENCHMARKS),
    _exhibit(AMORTISED, SIX_BENCHMARKS),
]

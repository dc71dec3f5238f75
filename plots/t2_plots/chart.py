"""A chart as data: panels of points, from which both the picture and the CSV are made."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal

from t2.base.wording import duration
from t2.formats.report import Record
from t2.formats.results import is_unstable
from t2_plots.style import LEVELS, LIBRARIES, PEERS, failure, gain_text, look_of

SCHEMES = ("bfv", "bgv", "ckks", "cggi")
PUBLISHED = "published"


@dataclass(frozen=True)
class Series:
    """What a column or a curve stands for."""

    backend: str
    scheme: str
    threads: int = 1
    device: str = "cpu"
    # Whatever else tells it from its neighbours, such as an encoding.
    detail: str = ""

    @staticmethod
    def of(record: Record, detail: str = "") -> "Series":
        params = record.params
        return Series(params.backend, params.scheme, params.threads, params.device, detail)

    def rank(self) -> tuple[int, int, str, int]:
        """Returns a key that sorts by scheme first, so that like stands beside like."""
        libraries = [*LIBRARIES, *PEERS, self.backend]
        return [*SCHEMES, self.scheme].index(self.scheme), libraries.index(self.backend), self.device, self.threads

    @property
    def variant(self) -> str:
        parts = [self.scheme.upper(), f"{self.threads} threads" * (self.threads > 1), "GPU" * (self.device == "gpu")]
        return ", ".join(filter(None, [*parts, self.detail]))

    def __str__(self) -> str:
        return f"{look_of(self.backend).name} {self.variant}"


class Gap(Enum):
    """Why a point has no value: its mark in a chart, and the legend's words for that mark."""

    IMPOSSIBLE = "\N{MULTIPLICATION SIGN}", "too deep, or not supported"
    OVER_LIMIT = "\N{UPWARDS ARROW}", "over the time or memory limit"
    FAULT = "!", "failed, or wrong"
    NOT_RUN = "\N{EN DASH}", "not run"


GAPS = {
    "infeasible": Gap.IMPOSSIBLE,
    "unsupported": Gap.IMPOSSIBLE,
    "timeout": Gap.OVER_LIMIT,
    "out_of_memory": Gap.OVER_LIMIT,
}


@dataclass(frozen=True)
class Point:
    # The label of its group of columns, its place on a curve, or its row.
    group: str
    series: Series
    # An -O level, PUBLISHED, or the name of a phase. The layers of one series share a column.
    layer: int | str
    value: float | Gap
    # The least and the greatest of several samples.
    spread: tuple[float, float] | None = None
    # A few characters to draw beside it.
    note: str = ""
    # Its place along the axis of a curve.
    position: float = 0
    is_faint: bool = False
    # Further columns of the CSV.
    details: Mapping[str, object] = field(default_factory=dict)

    @property
    def number(self) -> float | None:
        return None if isinstance(self.value, Gap) else self.value


def layer_name(layer: int | str) -> str:
    return f"-O{layer}" if isinstance(layer, int) else layer


def not_run(group: str, series: Series, level: int) -> Point:
    return Point(group, series, level, Gap.NOT_RUN, details={"status": failure(None)})


def measured(record: Record, group: str, detail: str = "", *, shared_by: float = 1, position: float = 0) -> Point:
    """Returns the point for a record's server time, which `shared_by` slots or cycles may share."""
    series, level = Series.of(record, detail), record.params.optimisation
    details: dict[str, object] = {"size": record.benchmark.size, "encoding": record.params.encoding}
    if record.status != "ok":
        details["status"] = "predicted to be " * record.skipped + failure(record)
        return Point(group, series, level, GAPS.get(record.status, Gap.FAULT), position=position, details=details)
    samples = [sample / shared_by for sample in record.samples if sample > 0]
    details |= {"status": "unstable" if is_unstable(record) else "ok", "samples": len(samples)}
    details["circuit"] = record.circuit.hash
    spread = (min(samples), max(samples)) if len(samples) > 1 else None
    return Point(group, series, level, record.seconds["eval"] / shared_by, spread, position=position, details=details)


@dataclass(frozen=True)
class Quantity:
    label: str
    # The heading of its column in the CSV.
    unit: str
    show: Callable[[float], str]


SERVER_TIME = Quantity("server time", "seconds", duration)
GAIN = Quantity("times faster than -O0", "gain", gain_text)


@dataclass(frozen=True)
class Panel:
    title: str
    shape: Literal["columns", "curves", "stacks", "dots"]
    points: list[Point]
    # What the groups are, such as "features".
    axis: str = ""
    quantity: Quantity = SERVER_TIME
    # The text that ends each row of dots.
    verdicts: Mapping[str, str] = field(default_factory=dict)

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(point.group for point in self.points))


def series_in(points: Iterable[Point]) -> list[Series]:
    return sorted(dict.fromkeys(point.series for point in points), key=Series.rank)


@dataclass(frozen=True)
class Chart:
    panels: list[Panel]
    # What is particular to this chart. The caption adds how to read its marks.
    summary: str

    @property
    def points(self) -> list[Point]:
        return [point for panel in self.panels for point in panel.points]

    @property
    def levels(self) -> list[int]:
        """The -O levels that are drawn apart from each other."""
        layers = {point.layer for panel in self.panels if panel.shape != "dots" for point in panel.points}
        return sorted(layer for layer in layers if isinstance(layer, int))

    def _circuits_differ(self) -> bool:
        circuits: dict[object, set[object]] = {}
        for panel in self.panels:
            for point in panel.points:
                place = panel.title, point.group, point.layer, point.details.get("encoding"), point.series.detail
                circuits.setdefault(place, set()).add(point.details.get("circuit"))
        return any(len(own - {None, ""}) > 1 for own in circuits.values())

    @property
    def caption(self) -> str:
        sentences = [self.summary]
        if len(runners := {replace(point.series, detail="") for point in self.points}) == 1:
            sentences.append(f"All run on {runners.pop()}.")
        if len(self.levels) == 1:
            sentences.append(f"Compiled at {LEVELS.get(self.levels[0], self.levels[0])}.")
        if any(point.spread for point in self.points):
            sentences.append("A time is a median, and its whisker spans its samples; one without a whisker ran once.")
        if self._circuits_differ():
            sentences.append("Some libraries run different circuits, each compiled for what that library can do.")
        return " ".join(sentences)

    def rows(self) -> list[dict[str, object]]:
        """Returns the plotted numbers, for the CSV."""
        return [
            {
                "panel": panel.title,
                "group": point.group.replace("\n", ": "),
                "series": str(point.series),
                "layer": layer_name(point.layer).removeprefix("-"),
                panel.quantity.unit: point.number,
                **dict(zip(("least", "greatest"), point.spread or (None, None), strict=True)),
                **point.details,
            }
            for panel in self.panels
            for point in panel.points
        ]

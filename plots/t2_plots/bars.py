"""Charts of evaluation time: panels of groups of rows, each row with a labelled line for every run."""

import math
import textwrap
from dataclasses import dataclass, field
from string import ascii_uppercase

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from t2.base.wording import duration
from t2.formats.report import Record
from t2.formats.results import is_unstable
from t2_plots.published import Published
from t2_plots.style import (
    CHARACTERS_AN_INCH,
    GREY,
    LIBRARIES,
    add_title_and_caption,
    failure,
    library_colour,
    library_name,
)

INCHES_FOR_A_LINE = 0.15
PANEL_INCHES = 6.6
ROW_GAP, GROUP_GAP = 0.35, 1.7
# A panel is about as wide as this many characters of a label.
CHARACTERS_ACROSS = 88
OPACITY = {0: 0.35, 1: 0.65, 2: 1.0}
SCHEMES = ("bfv", "bgv", "ckks", "cggi")


@dataclass(frozen=True)
class Line:
    """One line of a chart: a bar, or a cross if it has no time."""

    text: str
    seconds: float | None
    # The -O level, or None for a published time.
    level: int | None


@dataclass
class Row:
    label: str
    backend: str
    lines: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Group:
    title: str
    rows: list[Row]


@dataclass(frozen=True)
class Panel:
    title: str
    groups: list[Group]

    @property
    def height(self) -> float:
        return sum(GROUP_GAP + sum(len(row.lines) + ROW_GAP for row in group.rows) for group in self.groups)


@dataclass(frozen=True, order=True)
class Series:
    """The library, scheme, threads and device that a row of a chart stands for."""

    backend: str
    scheme: str
    threads: int = 1
    device: str = "cpu"

    @staticmethod
    def of(record: Record) -> "Series":
        params = record.params
        return Series(params.backend, params.scheme, params.threads, params.device)

    def rank(self) -> tuple[object, ...]:
        """Returns a key that sorts by scheme first, so that like stands beside like."""
        return SCHEMES.index(self.scheme), [*LIBRARIES, self.backend].index(self.backend), self

    def __str__(self) -> str:
        name = f"{library_name(self.backend)} {self.scheme.upper()}"
        return name + f", {self.threads} threads" * (self.threads > 1) + ", GPU" * (self.device == "gpu")


def measured_line(record: Record | None, level: int, rivals: list[Record]) -> Line:
    """Returns the line for a record. `rivals` are the records of the same group."""
    if record is None or record.status != "ok":
        return Line(f"-O{level}: {failure(record)}", None, level)
    text = f"-O{level}: {duration(record.seconds['eval'])}" + ", unstable" * is_unstable(record)
    hashes = [
        rival.circuit.hash
        for rival in sorted(rivals, key=lambda rival: Series.of(rival).rank())
        if rival.status == "ok"
        and (rival.params.optimisation, rival.params.encoding) == (record.params.optimisation, record.params.encoding)
    ]
    if len(circuits := list(dict.fromkeys(hashes))) > 1:
        text += f" [{ascii_uppercase[circuits.index(record.circuit.hash)]}]"
    return Line(text, record.seconds["eval"], level)


def published_line(time: Published) -> Line:
    result = time.outcome if time.seconds is None else duration(time.seconds)
    return Line(f"published: {result}" + f" ({time.remark})" * bool(time.remark), time.seconds, None)


def _draw_line(axes: Axes, line: Line, position: float, colour: str) -> None:
    left = axes.get_xlim()[0]
    if line.seconds is None:
        end = left * 1.4
        axes.plot(end, position, "x", color=colour, markersize=4, clip_on=False)
    else:
        end = max(line.seconds, left)
        look = (
            {"facecolor": "white", "hatch": "/////"}
            if line.level is None
            else {"facecolor": to_rgba(colour, OPACITY[line.level])}
        )
        axes.barh(position, end - left, left=left, height=0.8, edgecolor=colour, linewidth=0.5, **look)
    is_ours = line.level is not None
    axes.annotate(
        line.text,
        (end, position),
        (4, 0),
        textcoords="offset points",
        va="center",
        size=7.5,
        color="black" if is_ours and line.seconds is not None else GREY,
        style="normal" if is_ours else "italic",
        in_layout=False,
    )


def _tick_label(seconds: float, _: int) -> str:
    return duration(seconds) if seconds < 1e4 else f"1e{math.log10(seconds):.0f} s"


def _draw_panel(axes: Axes, panel: Panel, height: float) -> None:
    position, ticks, labels = 0.0, [], []
    for group in panel.groups:
        axes.axhspan(position + 0.1, position + 1.3, color="#EEEEEE", zorder=1.8)
        axes.text(
            0.01,
            position + 0.75,
            group.title,
            transform=axes.get_yaxis_transform(),
            va="center",
            size=8.5,
            weight="bold",
        )
        position += GROUP_GAP
        for row in group.rows:
            ticks.append(position + len(row.lines) / 2)
            labels.append(row.label)
            for line in row.lines:
                _draw_line(axes, line, position + 0.5, library_colour(row.backend))
                position += 1
            position += ROW_GAP
    axes.set_yticks(ticks, labels, size=8.5)
    axes.set_ylim(height, 0)
    axes.set_title(panel.title, size=11)
    axes.set_xlabel("server time, logarithmic; shorter is faster", size=9)
    axes.xaxis.set_major_locator(LogLocator(numticks=8))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(_tick_label))
    axes.tick_params(axis="x", labelsize=8)
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)


def chart(title: str, caption: str, panels: list[Panel], columns: int) -> Figure:
    """Draws the panels, which all share one axis of time."""
    lines = [line for panel in panels for group in panel.groups for row in group.rows for line in row.lines]
    bars = [(line.seconds, 1 - len(line.text) / CHARACTERS_ACROSS) for line in lines if line.seconds] or [(1.0, 1.0)]
    shortest = min(bars)[0] / 3
    longest = shortest * max(100, *((seconds / shortest) ** (1 / share) for seconds, share in bars))

    columns = min(columns, len(panels))
    rows = [panels[first : first + columns] for first in range(0, len(panels), columns)]
    heights = [max(panel.height for panel in row) for row in rows]
    width = max(columns * PANEL_INCHES, 9)
    caption = textwrap.fill(caption, math.floor(width * CHARACTERS_AN_INCH))
    inches = sum(heights) * INCHES_FOR_A_LINE + 0.85 * len(rows) + 0.6 + 0.16 * len(caption.splitlines())
    figure = Figure(figsize=(width, inches), layout="constrained")
    grid = figure.add_gridspec(len(rows), columns, height_ratios=heights)
    for index, panel in enumerate(panels):
        axes = figure.add_subplot(grid[index], xscale="log", xlim=(shortest, longest))
        _draw_panel(axes, panel, heights[index // columns])
    add_title_and_caption(figure, title, caption)
    return figure


def reading_guide(records: list[Record]) -> str:
    levels = {
        0: "-O0 runs one operator at a time, as the paper did",
        1: "-O1 optimises",
        2: "-O2 optimises and packs slots",
    }
    shown = "; ".join(levels[level] for level in sorted({record.params.optimisation for record in records}))
    return (
        f"At 128-bit security, on one thread unless marked. {shown}. A cross is a cell with no time. "
        "Within a group, level and encoding, all run one circuit unless [letters] tell circuits apart."
    )

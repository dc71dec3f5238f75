"""Lays a chart's panels and legend out in one or two columns of a page."""

from typing import cast

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerTuple

from t2_plots.chart import Chart, Gap, Panel
from t2_plots.rendering.marks import Marks
from t2_plots.rendering.page import ONE_COLUMN, POINTS_AN_INCH, TALLEST, TWO_COLUMNS
from t2_plots.rendering.shapes import CHARACTER_INCHES, GAP_ROW, SHAPES, slots_of, wrapped

MOST_IN_A_ROW = 3
# In inches: the room for a value axis, the least room for a column, and a panel's usual height and a line of text's.
AXIS, NARROWEST_COLUMN, PANEL_HEIGHT, LINE = 0.6, 0.066, 2.0, 0.125


def _least_width(panel: Panel) -> float:
    if panel.shape == "columns":
        return max(AXIS + (max(slots_of(panel).values()) + 2) * NARROWEST_COLUMN, 2.0)
    return {"curves": 2.0, "stacks": AXIS + 0.42 * len(panel.groups), "dots": TWO_COLUMNS}[panel.shape]


def _height(panel: Panel) -> float:
    if panel.shape == "dots":
        return 0.55 + sum(0.07 + LINE * len(wrapped(group).splitlines()) for group in panel.groups)
    rows_of_gaps = len({point.layer for point in panel.points if isinstance(point.value, Gap)})
    has_long_labels = max(map(len, panel.groups)) > 10 and len(panel.groups) > 3
    return PANEL_HEIGHT + rows_of_gaps * GAP_ROW / POINTS_AN_INCH + 0.3 * has_long_labels


def _in_rows(panels: list[Panel]) -> list[list[Panel]]:
    """Returns the fewest rows in which all panels fit, filled as evenly as may be."""
    for count in range(-(-len(panels) // MOST_IN_A_ROW), len(panels)):
        length = -(-len(panels) // count)
        rows = [panels[first : first + length] for first in range(0, len(panels), length)]
        if all(sum(map(_least_width, row)) <= TWO_COLUMNS for row in rows):
            return rows
    return [[panel] for panel in panels]


def _add_legend(figure: Figure, marks: Marks) -> Legend:
    """Adds the legend, in as many columns as fit."""
    entries = marks.legend()
    for columns in range(min(len(entries), 7), 0, -1):
        legend: Legend = figure.legend(
            cast("list[Artist]", [*entries.values()]),
            [*entries],
            loc="outside upper center",
            ncols=columns,
            frameon=False,
            handler_map={tuple: HandlerTuple(None, pad=0)},
            handlelength=2.4,
            handletextpad=0.5,
            columnspacing=1.1,
            labelspacing=0.3,
            borderpad=0,
        )
        if columns == 1 or legend.get_window_extent().width < 0.98 * figure.bbox.width:
            break
        legend.remove()
    return legend


def chart_image(chart: Chart) -> Figure:
    rows, marks = _in_rows(chart.panels), Marks(chart)
    width = ONE_COLUMN if len(chart.panels) == 1 and _least_width(chart.panels[0]) <= ONE_COLUMN else TWO_COLUMNS
    heights = [max(map(_height, row)) for row in rows]
    figure = Figure(figsize=(width, 1), layout="constrained")
    legend_inches = _add_legend(figure, marks).get_window_extent().height / figure.dpi
    # Rows of dots cannot be squeezed, as their labels would overlap.
    least = sum(height * (0.72 if row[0].shape == "dots" else 0.6) for height, row in zip(heights, rows, strict=True))
    figure.set_figheight(max(min(sum(heights) + legend_inches, TALLEST), least + legend_inches))
    grid = figure.add_gridspec(len(rows), height_ratios=heights)
    for index, row in enumerate(rows):
        shares = list(map(_least_width, row))
        cells = grid[index].subgridspec(1, len(row), width_ratios=[share - AXIS for share in shares])
        for column, panel in enumerate(row):
            inches = (width - AXIS * len(row)) * (shares[column] - AXIS) / (sum(shares) - AXIS * len(row))
            axes = figure.add_subplot(cells[column], xlabel=panel.axis)
            axes.set_title(wrapped(panel.title, round(inches / CHARACTER_INCHES * 0.9)))
            SHAPES[panel.shape](axes, panel, marks, inches)
            if column and (panel.quantity, panel.shape) == (row[0].quantity, row[0].shape):
                axes.set_ylabel("")
    # The layout is found once, and not again for each file.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    return figure

"""Draws a table as a picture, ruled as LaTeX's booktabs would."""

from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from t2_plots.rendering.page import ONE_COLUMN, POINTS_AN_INCH, TWO_COLUMNS, TYPE_SIZE
from t2_plots.table import Line, Table

# This is a face like Times, which matplotlib ships. It is narrow, so it can be a point larger than a chart's.
FONT = FontProperties(family="STIXGeneral", size=TYPE_SIZE + 1)
TITLE_FONT = FontProperties(family="STIXGeneral", size=TYPE_SIZE + 1, style="italic")
# In points.
LINE_HEIGHT, COLUMN_GAP, RULE_GAP = 9.4, 7, 2


@cache
def _width(text: str) -> float:
    return max(text_to_path.get_text_width_height_descent(line, FONT, ismath=False)[0] for line in text.split("\n"))


def _height(line: Line) -> float:
    lines = max(text.count("\n") + 1 for text in line.texts)
    return LINE_HEIGHT * lines + RULE_GAP * {"headings": 2, "title": 1, "row": 0}[line.kind]


def table_image(table: Table) -> Figure:
    lines = list(table.lines())
    gridded = [line.texts for line in lines if line.kind != "title"]
    widths = [max(map(_width, column)) + COLUMN_GAP for column in zip(*gridded, strict=True)]
    titles = [_width(line.texts[0]) + COLUMN_GAP for line in lines if line.kind == "title"]
    width = max(sum(widths), *titles, ONE_COLUMN * POINTS_AN_INCH)
    if width > ONE_COLUMN * POINTS_AN_INCH:
        # A table that needs both columns has room for wider gaps.
        width = max(width, min(width + COLUMN_GAP * len(widths), TWO_COLUMNS * POINTS_AN_INCH))
    height = sum(map(_height, lines)) + 3 * RULE_GAP
    figure = Figure(figsize=(width / POINTS_AN_INCH, height / POINTS_AN_INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    spare = (width - sum(widths)) / max(len(widths) - 1, 1)
    ends = [sum(widths[: column + 1]) + spare * column - COLUMN_GAP / 2 for column in range(len(widths))]

    top = RULE_GAP / 2
    for line in lines:
        bottom = top + _height(line)
        baseline = bottom - 2 - RULE_GAP * (line.kind == "headings")
        if line.kind == "headings":
            axes.hlines([top + 1, bottom], 0, width, color="black", linewidth=[0.8, 0.4])
        font = TITLE_FONT if line.kind == "title" else FONT
        for column, text in enumerate(line.texts):
            x, side = (ends[column], "right") if column else (COLUMN_GAP / 2, "left")
            for above, part in enumerate(reversed(text.split("\n"))):
                axes.text(x, baseline - above * LINE_HEIGHT, part, fontproperties=font, ha=side)
        top = bottom
    axes.hlines(top + RULE_GAP, 0, width, color="black", linewidth=0.8)
    return figure

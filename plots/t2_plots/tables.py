"""Tables drawn as figures: blocks of rows, each row in its library's colour."""

import textwrap
from dataclasses import dataclass

from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from t2_plots.style import CHARACTERS_AN_INCH, add_title_and_caption, library_colour


@dataclass(frozen=True)
class TableRow:
    cells: list[str]
    # The backend that gives this table row its colour, or None for a heading.
    backend: str | None = None

    def colours(self) -> list[tuple[float, float, float, float]]:
        if self.backend is None:
            return [to_rgba("#DDDDDD")] * len(self.cells)
        return [to_rgba(library_colour(self.backend), 0.07 if column else 0.45) for column in range(len(self.cells))]


def table_figure(title: str, caption: str, rows: list[TableRow], column_inches: list[float]) -> Figure:
    lines = max(cell.count("\n") + 1 for row in rows for cell in row.cells)
    width = sum(column_inches)
    figure = Figure(figsize=(width, 1.3 + len(rows) * (0.12 + 0.15 * lines)), layout="constrained")
    axes = figure.add_subplot()
    axes.set_axis_off()
    table = axes.table(
        [row.cells for row in rows], [row.colours() for row in rows], "left", column_inches, bbox=Bbox.unit()
    )
    table.auto_set_font_size(False)
    for (row, _), cell in table.get_celld().items():
        cell.PAD = 0.03
        cell.set(edgecolor="white")
        cell.set_text_props(size=8.5, weight="normal" if rows[row].backend else "bold")
    add_title_and_caption(figure, title, textwrap.fill(caption, int(width * CHARACTERS_AN_INCH)))
    return figure

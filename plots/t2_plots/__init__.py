"""Figures, tables and a report, drawn from records alone."""

from pathlib import Path

from t2_plots.records import PlotError

__all__ = ["SUFFIXES", "PlotError", "draw"]

# The kinds of file that `draw` writes.
SUFFIXES = ("png", "pdf", "svg", "txt", "csv", "tex", "md", "html")


def draw(results: Path, out: Path, names: list[str], *, published: bool = True, machine: str = "") -> list[Path]:
    """Writes each named figure's files, and returns their paths. With no names it draws all that the records allow."""
    from t2_plots.gallery import write_figures  # noqa: PLC0415 - matplotlib is slow to load

    return write_figures(results, machine, out, names, published)

"""Figures and a report, drawn from benchmark records alone."""

from pathlib import Path

from t2_plots.records import PlotError

__all__ = ["PlotError", "draw"]


def draw(results: Path, out: Path, names: list[str], *, published: bool = True, machine: str = "") -> list[Path]:
    """Writes each named figure as PNG and PDF; with no names, all that the records allow, and the report."""
    from t2_plots.gallery import write_figures  # noqa: PLC0415 - matplotlib is slow to load

    return write_figures(results, machine, out, names, published)

"""Figures, drawn from benchmark records alone."""

from pathlib import Path

from t2_plots.comparison import comparison
from t2_plots.records import PlotError, load_records

__all__ = ["PlotError", "draw"]

FIGURES = {"comparison": comparison}


def draw(results: Path, out: Path, names: list[str]) -> list[Path]:
    """Writes each named figure, or all of them, as PNG and PDF."""
    for name in names:
        if name not in FIGURES:
            raise PlotError(f"there is no figure named {name!r}; choose from {', '.join(FIGURES)}")
    records = load_records(results)
    out.mkdir(parents=True, exist_ok=True)
    written = []
    for name in names or FIGURES:
        figure = FIGURES[name](records)
        for suffix in ("png", "pdf"):
            written.append(out / f"{name}.{suffix}")
            figure.savefig(written[-1], dpi=120)
    return written

"""Writes the files of one figure or table."""

import re
from dataclasses import dataclass
from io import BytesIO, StringIO
from pathlib import Path

from matplotlib.figure import Figure

from t2.base.progress import say
from t2.formats.spreadsheet import write_rows
from t2_plots.chart import Chart
from t2_plots.rendering.chart_image import chart_image
from t2_plots.rendering.markup import latex_figure, latex_table, markdown_table
from t2_plots.rendering.page import ONE_COLUMN
from t2_plots.rendering.table_image import table_image
from t2_plots.table import NOTHING_MEASURED, Table

DOTS_PER_INCH = 200
# Without dates, the same records give the same files.
VECTOR_FORMATS: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
SIGNS_OF_OURS = {
    **dict.fromkeys((".txt", ".md"), rb"Measured on .*-bit security|" + NOTHING_MEASURED.encode()),
    ".csv": rb"\A(panel,group,series|part),",
    ".tex": rb"\A% Written by T2",
}


@dataclass(frozen=True)
class Drawing:
    content: Chart | Table
    caption: str
    figure: Figure
    png: bytes

    @staticmethod
    def of(content: Chart | Table, heading: str) -> "Drawing":
        figure, image = chart_image(content) if isinstance(content, Chart) else table_image(content), BytesIO()
        figure.savefig(image, format="png", dpi=DOTS_PER_INCH)
        return Drawing(content, f"{heading}. {content.caption}", figure, image.getvalue())

    def _numbers(self) -> str:
        rows, text = list(self.content.rows()), StringIO()
        headings = list(dict.fromkeys(heading for row in rows for heading in row))
        write_rows([headings, *(map(row.get, headings) for row in rows)], text)
        return text.getvalue()

    def write(self, out: Path, name: str) -> list[Path]:
        """Writes the pictures, the caption, the numbers and the markup, and returns their paths."""
        pictures = [out / f"{name}.{suffix}" for suffix in ("png", *VECTOR_FORMATS)]
        pictures[0].write_bytes(self.png)
        for path, metadata in zip(pictures[1:], VECTOR_FORMATS.values(), strict=True):
            self.figure.savefig(path, metadata=metadata)
        is_wide = float(self.figure.get_figwidth()) > ONE_COLUMN + 0.01
        texts = {"txt": self.caption + "\n", "csv": self._numbers()}
        if isinstance(self.content, Table):
            texts["tex"] = latex_table(name, self.content, self.caption, is_wide=is_wide)
            texts["md"] = markdown_table(self.content, self.caption)
        else:
            texts["tex"] = latex_figure(name, self.caption, is_wide=is_wide)
        return pictures + write_texts({out / f"{name}.{suffix}": text for suffix, text in texts.items()})


def write_texts(texts: dict[Path, str]) -> list[Path]:
    """Writes the files, but keeps one that T2 did not write: a benchmark's name may also be that of its data."""
    written = []
    for path, text in texts.items():
        if path.exists() and not re.search(SIGNS_OF_OURS.get(path.suffix, b""), path.read_bytes()):
            say(f"t2: warning: kept {path}, which T2 did not write; remove it, or give --out another folder")
        else:
            path.write_text(text, encoding="utf-8", newline="")
            written.append(path)
    return written

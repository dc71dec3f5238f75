"""Every figure by name, and the writing of their files."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from t2.formats.report import Record
from t2_plots import bridging, circuits, core_table, devices, paper, radix, slot_tables, speedups
from t2_plots.comparison import comparison
from t2_plots.records import PlotError, load_records
from t2_plots.report import report

REPORT = "report"
DOTS_PER_INCH = 110


@dataclass(frozen=True)
class Exhibit:
    title: str
    own_records: Callable[[list[Record]], list[Record]]
    draw: Callable[[list[Record]], Figure]
    # A preset that makes the records for this figure.
    preset: str = "quick"


def exhibits(with_published: bool) -> dict[str, Exhibit]:
    found = {
        "comparison": Exhibit("Overview", list, comparison),
        "table-3.1": Exhibit("Table 3.1: Core operations", core_table.own_records, core_table.core_table),
        "cpu-gpu": Exhibit("CPU against GPU", devices.own_records, devices.cpu_against_gpu, "gpu"),
        "speedups": Exhibit("What optimising gains", speedups.own_records, speedups.speedups, "speedups"),
    }
    for figure in paper.FIGURES:
        name = f"figure-{figure.number}" if figure.number else figure.title.lower()
        found[name] = Exhibit(figure.heading, figure.own_records, partial(figure.draw, with_published=with_published))
    for chart in circuits.FIGURES:
        found[f"figure-{chart.number}"] = Exhibit(chart.heading, chart.own_records, chart.draw, "dissertation")
    for table in circuits.TABLES:
        draw_table = partial(table.draw, with_published=with_published)
        found[f"table-{table.number}"] = Exhibit(table.heading, table.own_records, draw_table, "dissertation")
    for own in bridging.FIGURES:
        found[f"bridging-figure-{own.number}"] = Exhibit(own.heading, own.own_records, own.draw, "bridging")
    tables = [
        ("bridging-table-1", slot_tables.IMPUTATION, slot_tables.imputation_records, slot_tables.imputation_table),
        ("arithmetic-table-1", slot_tables.ARITHMETIC, slot_tables.arithmetic_records, slot_tables.arithmetic_table),
        ("radix-table-5", radix.TABLE_5, radix.ckks_records, radix.table_5),
        ("radix-table-6", radix.TABLE_6, radix.ckks_records, radix.table_6),
        ("radix-table-7", radix.TABLE_7, radix.ckks_records, radix.table_7),
    ]
    for name, title, own_records, draw in tables:
        found[name] = Exhibit(title, own_records, partial(draw, with_published=with_published), name.partition("-")[0])
    found["radix-figure-3"] = Exhibit(radix.FIGURE_3, radix.shift_records, radix.figure_3, "radix")
    return found


def _full_name(typed: str, known: Container[str]) -> str:
    """Returns a figure's full name: `3.3`, `fig3.3` and `Figure 3.3` all name figure-3.3."""
    match = re.fullmatch(r"(?:(table)|fig(?:ure)?)?[-_. ]*(\d\.\d+)[ab]?", typed.lower())
    return f"{'table' if match[1] or f'table-{match[2]}' in known else 'figure'}-{match[2]}" if match else typed


def _records_to_draw(
    known: dict[str, Exhibit], records: list[Record], results: Path, machine: str
) -> dict[str, list[Record]]:
    """Picks each figure's records from the folder or from its preset's subfolder, whichever has more of them."""
    apart = {
        preset: load_records(results / preset)
        for preset in {exhibit.preset for exhibit in known.values()}
        if not machine and any((results / preset).glob("*.jsonl"))
    }
    choices = {name: (records, apart.get(exhibit.preset, [])) for name, exhibit in known.items()}
    fullest = {name: max(own, key=lambda some: len(known[name].own_records(some))) for name, own in choices.items()}
    return {name: some for name, some in fullest.items() if known[name].own_records(some)}


def write_figures(results: Path, machine: str, out: Path, names: list[str], with_published: bool) -> list[Path]:
    known, records = exhibits(with_published), load_records(results, machine)
    possible = _records_to_draw(known, records, results, machine)
    wanted = [_full_name(name, known) for name in names] or [*possible, REPORT]
    for name in wanted:
        if name not in (*known, REPORT):
            raise PlotError(f"there is no figure named {name!r}; choose from {', '.join(known)}, {REPORT}")
        if name not in (*possible, REPORT):
            raise PlotError(f"no record belongs to {name}; `t2 bench --preset {known[name].preset}` makes some")

    out.mkdir(parents=True, exist_ok=True)
    written, images = [], {}
    # Names from records are text, even with a dollar sign.
    with mpl.rc_context({"text.parse_math": False, "text.usetex": False, "hatch.linewidth": 0.5}):
        for name in possible if REPORT in wanted else dict.fromkeys(wanted):
            figure, image = known[name].draw(possible[name]), BytesIO()
            figure.savefig(image, format="png", dpi=DOTS_PER_INCH)
            images[known[name].title] = image.getvalue()
            if name in wanted:
                written += [out / f"{name}.png", out / f"{name}.pdf"]
                written[-2].write_bytes(image.getvalue())
                figure.savefig(written[-1])
    if REPORT in wanted:
        written.append(out / f"{REPORT}.html")
        written[-1].write_text(report(records, images), encoding="utf-8")
    return written

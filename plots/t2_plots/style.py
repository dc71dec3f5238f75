"""Names, colours and wording that all figures share."""

import re
from typing import TYPE_CHECKING

from t2.formats.report import Record

# Every command imports this module, and matplotlib is slow to load.
if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colour-blind-safe palette.
LIBRARIES = {
    "seal": ("SEAL", "#0072B2"),
    "openfhe": ("OpenFHE", "#009E73"),
    "lattigo": ("Lattigo", "#E69F00"),
    "helib": ("HElib", "#CC79A7"),
    "tfhe": ("TFHE-rs", "#D55E00"),
}
GREY = "#666666"
# About this many characters of a caption fit in an inch.
CHARACTERS_AN_INCH = 14.5
FAILURES = {
    "wrong": "WRONG RESULT",
    "error": "failed",
    "unsupported": "not supported",
    "infeasible": "no secure parameters fit",
    "timeout": "over the time limit",
    "out_of_memory": "over the memory limit",
}


def add_title_and_caption(figure: "Figure", title: str, caption: str) -> None:
    figure.suptitle(title, size=13, weight="bold")
    figure.supxlabel(caption, size=8.5, x=0.01, ha="left")


def library_name(backend: str) -> str:
    return LIBRARIES.get(backend, (backend, GREY))[0]


def library_colour(backend: str) -> str:
    return LIBRARIES.get(backend, (backend, GREY))[1]


def gain_text(gain: float) -> str:
    return f"{gain:,.0f}x" if gain >= 10 else f"{gain:.2g}x"


def failure(record: Record | None) -> str:
    if record is None:
        return "not run"
    text = FAILURES.get(record.status, str(record.status))
    if limit := re.search(r"limit (?:of|is) (\S+ s)$", record.reason):
        text = f"over {limit[1]}"
    return f"skipped, predicted {text}" if record.skipped else text


def machine_name(records: list[Record]) -> str:
    """Describes the records' machine. Records from a cluster may come from several machines of one kind."""
    machine, hosts = records[0].machine, {record.host for record in records}
    return f"{len(hosts)} machines, each " * (len(hosts) > 1) + f"{machine.processor}, {machine.cores} cores"

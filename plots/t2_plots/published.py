"""The times that the papers published; results/published/README.md gives their source."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from t2_plots.chart import PUBLISHED, Gap, Point, Series

# PALISADE became OpenFHE, and TFHE-rs succeeds the TFHE library.
BACKENDS = {"SEAL": "seal", "PALISADE": "openfhe", "Lattigo": "lattigo", "HElib": "helib", "TFHE": "tfhe"}
OUTCOMES = {"noisy": "too noisy to decrypt", "not-supported": "not supported", "timeout": "over eight hours"}
ONE_CORE = "-1core"
SINGLE_THREADED_FIGURES = ("3.15", "3.16", "3.17")
# The published times that look mistyped, by figure, size and library, with the reason for the doubt.
DOUBTS = {
    ("3.8a", "4", "HElib"): "51 times below its time at the next size, where 8 times is to be expected",
    ("3.8b", "4", "HElib"): "the very number given for SEAL at the largest size",
}


@dataclass(frozen=True)
class Published:
    figure: str
    benchmark: str
    size: str
    domain: str
    compiler: str
    library: str
    scheme: str
    threads: int
    word_bits: int | None
    doubt: str
    seconds: float | None
    outcome: str

    @property
    def backend(self) -> str:
        return BACKENDS[self.library]

    def point(self, group: str) -> Point:
        gap = Gap.OVER_LIMIT if self.outcome == OUTCOMES["timeout"] else Gap.IMPOSSIBLE
        remarks = [
            self.library,
            f"{self.threads} threads" * (self.threads > 1),
            f"{self.word_bits} bits" * bool(self.word_bits),
        ]
        details = {
            "status": self.outcome or ("looks mistyped" if self.doubt else "ok"),
            "remark": ", ".join(filter(None, remarks)),
        }
        note = "?" if self.doubt else "\N{DAGGER}" * (self.threads > 1)
        return Point(
            group, Series(self.backend, self.scheme), PUBLISHED, self.seconds or gap, note=note, details=details
        )


def about_published(times: list[Published]) -> str:
    """Returns what a caption must say about these times."""
    if not times:
        return ""
    text = (
        " The published times are from another machine (AWS c5.4xlarge), with older libraries and other parameters "
        "and inputs."
    )
    drawn = [time for time in times if time.seconds]
    if any(time.threads > 1 for time in drawn):
        text += " A dagger marks a time of PALISADE, now OpenFHE, on 16 threads."
    if doubts := [f"one is {time.doubt}" for time in drawn if time.doubt]:
        text += f" A question mark is on a published time of HElib that looks mistyped: {', and '.join(doubts)}."
    return text


def _threads(row: dict[str, str]) -> int:
    return 16 if row["library"] == "PALISADE" and row["figure"] not in SINGLE_THREADED_FIGURES else 1


def published_table(name: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "published_data" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def published_times() -> list[Published]:
    """Returns the paper's times. Where it also ran a library on one core, as T2 does, only that time is kept."""
    rows = sorted(published_table("t2"), key=lambda row: row["library"].endswith(ONE_CORE))
    found = {}
    for row in rows:
        library = row["library"].removesuffix(ONE_CORE)
        key = (
            row["figure"],
            row["benchmark"],
            row["size"],
            row["domain"],
            row["compiler"],
            library,
            row["scheme"].lower(),
        )
        seconds = float(row["seconds"]) if row["seconds"] else None
        word_bits = int(row["word_size"]) if row["word_size"] else None
        doubt = DOUBTS.get((row["figure"], row["size"], library), "")
        found[key] = Published(*key, _threads(row), word_bits, doubt, seconds, OUTCOMES.get(row["status"], ""))
    return list(found.values())

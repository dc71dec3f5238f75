"""The times that the papers published; results/published/README.md gives their source."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SOURCE = "Gouert's dissertation (2024), on another machine (AWS c5.4xlarge) and older libraries"
# PALISADE became OpenFHE, and TFHE-rs succeeds the TFHE library.
BACKENDS = {"SEAL": "seal", "PALISADE": "openfhe", "Lattigo": "lattigo", "HElib": "helib", "TFHE": "tfhe"}
OUTCOMES = {"noisy": "too noisy to decrypt", "not-supported": "not supported", "timeout": "over eight hours"}
ONE_CORE = "-1core"
SINGLE_THREADED_FIGURES = ("3.15", "3.16", "3.17")


@dataclass(frozen=True)
class Published:
    figure: str
    benchmark: str
    size: str
    domain: str
    compiler: str
    library: str
    scheme: str
    # What differs from the measured bars beside it, apart from the machine.
    remark: str
    seconds: float | None
    outcome: str

    @property
    def backend(self) -> str:
        return BACKENDS[self.library]


def _remark(row: dict[str, str]) -> str:
    if row["library"] == "PALISADE" and row["figure"] not in SINGLE_THREADED_FIGURES:
        return "PALISADE, 16 threads"
    if row["library"].startswith("PALISADE"):
        return "PALISADE"
    library = "TFHE 1.0" * (row["library"] == "TFHE")
    return ", ".join(filter(None, [library, row["word_size"] and f"{row['word_size']} bits"]))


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
        found[key] = Published(*key, _remark(row), seconds, OUTCOMES.get(row["status"], ""))
    return list(found.values())

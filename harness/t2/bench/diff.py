"""`t2 diff`: two sets of results, cell by cell, with what their samples say about each change."""

import statistics
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from t2.base.errors import T2Error
from t2.base.wording import counted, duration
from t2.bench.matrix import CELL_HEADERS, cell_names
from t2.formats.report import Record
from t2.formats.results import CellKey, cell_of, is_a_test, machine_of, newest_of_each_cell, read_results, spread

FEWEST_SAMPLES = 3
# Two runs of one cell on an idle machine often differ by this share, however close each one's samples are.
SMALLEST_CHANGE = 0.05
FASTER, SLOWER, UNCHANGED, UNKNOWN = "faster", "slower", "within the spread", "too few samples"

Cells = dict[tuple[CellKey, bool], Record]


def _cells(results: Path) -> Cells:
    """Returns the newest record of each cell. The folder's own files come before those of its subfolders."""
    folders = read_results(results)
    own = folders.pop("")
    below = sorted((record for records in folders.values() for record in records), key=lambda record: record.date)
    cells = {
        (cell_of(record), record.benchmark.own): record
        for records in (below, own)
        for record in newest_of_each_cell(record for record in records if not is_a_test(record))
    }
    if not cells:
        raise T2Error(f"{results} holds no records")
    return cells


@dataclass(frozen=True)
class Change:
    before: Record
    after: Record

    @property
    def ratio(self) -> float | None:
        if not self.before.status == self.after.status == "ok":
            return None
        return self.after.seconds["eval"] / self.before.seconds["eval"]

    @property
    def verdict(self) -> str:
        """Calls a cell faster or slower only if the middle halves of the two sets of samples do not overlap."""
        if self.ratio is None:
            return "" if self.before.status == self.after.status else f"now {self.after.status}"
        if min(len(self.before.samples), len(self.after.samples)) < FEWEST_SAMPLES:
            return UNKNOWN
        before, after = (statistics.quantiles(each.samples, method="inclusive") for each in (self.before, self.after))
        if after[-1] < before[0] and self.ratio < 1 / (1 + SMALLEST_CHANGE):
            return FASTER
        return SLOWER if after[0] > before[-1] and self.ratio > 1 + SMALLEST_CHANGE else UNCHANGED

    def row(self) -> list[str]:
        hashes = {self.before.circuit.hash, self.after.circuit.hash}
        remarks = [self.verdict, "another circuit" * (len(hashes - {""}) > 1)]
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}"
        return [
            *cell_names(self.after),
            *_time(self.before),
            *_time(self.after),
            ratio,
            "; ".join(filter(None, remarks)),
        ]


def _time(record: Record) -> list[str]:
    if record.status != "ok":
        return [record.status, ""]
    return [duration(record.seconds["eval"]), f"{spread(record):.0%}" * (len(record.samples) >= FEWEST_SAMPLES)]


def _origin(letter: str, results: Path, records: list[Record]) -> str:
    machines = "; ".join(sorted(set(map(machine_of, records))))
    libraries = ", ".join(sorted({record.library for record in records} - {""}))
    return f"{letter}: {results}, on {machines}" + f", with {libraries}" * bool(libraries)


def _summary(changes: list[Change]) -> list[str]:
    verdicts = Counter(change.verdict or "without a time in either" for change in changes)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    lines = [f"{counted(len(changes), 'cell')} in both: {counts}."]
    ratios: dict[str, list[float]] = {}
    for change in changes:
        if change.ratio:
            ratios.setdefault(change.after.params.backend, []).append(change.ratio)
    if ratios:
        means = ", ".join(f"{name} {statistics.geometric_mean(own):.2f}" for name, own in sorted(ratios.items()))
        lines.append(f"B / A, as a geometric mean: {means}.")
    return lines


def _unmatched(letter: str, own: Cells, other: Cells) -> list[str]:
    names = Counter(own[key].benchmark.name for key in own.keys() - other.keys())
    return [f"Only in {letter}: {counted(names.total(), 'cell')}, of {', '.join(sorted(names))}."] * bool(names)


def differences(first: Path, second: Path) -> str:
    before, after = _cells(first), _cells(second)
    changes = [Change(before[key], after[key]) for key in after if key in before]
    unmatched = [*_unmatched("A", before, after), *_unmatched("B", after, before)]
    if not changes:
        raise T2Error(" ".join([f"{first} and {second} have no cell in common.", *unmatched]))
    changes.sort(key=lambda change: change.after.benchmark.name)
    headers = [*CELL_HEADERS, "A", "spread", "B", "spread", "B / A", "B is"]
    alignment = [*["left"] * len(CELL_HEADERS), *["right"] * 5, "left"]
    lines = [
        _origin("A", first, [change.before for change in changes]),
        _origin("B", second, [change.after for change in changes]),
        "",
        tabulate([change.row() for change in changes], headers, disable_numparse=True, colalign=alignment),
        "",
    ]
    return "\n".join([*lines, *_summary(changes), *unmatched])

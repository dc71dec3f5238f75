"""What optimising gains and costs: -O2 beside -O0, on the paper's benchmarks."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.figure import Figure

from t2.base.wording import byte_count, duration
from t2.formats.report import Record
from t2.formats.results import client_seconds
from t2_plots import paper
from t2_plots.bars import Series
from t2_plots.records import size_of
from t2_plots.style import failure, gain_text, machine_name
from t2_plots.tables import TableRow, table_figure

LARGEST_RATIO = 1000
BENCHMARKS = {subject.benchmark for figure in paper.FIGURES for subject in figure.subjects}
COLUMNS: dict[str, Callable[[Record], str]] = {
    "eval": lambda record: duration(record.seconds["eval"]),
    "prepare": lambda record: duration(record.seconds["prepare"]),
    "keys": lambda record: byte_count(record.bytes["keys"]),
    "upload": lambda record: byte_count(record.bytes["inputs"]),
    "compile": lambda record: duration(record.seconds["compile"]),
    "end to end": lambda record: duration(end_to_end(record)),
}
COLUMN_INCHES = [5.2, 1.9, *[1.6] * len(COLUMNS)]
GUIDE = (
    "Each cell reads -O0 → -O2, at 128-bit security and the largest size at which -O0 finished. The gain is in eval, "
    f"the server's time; a mean is geometric, with each gain capped at {LARGEST_RATIO:,}. End to end adds making keys, "
    "encrypting, prepare and decrypting. On CGGI, -O0 is `bin`, and -O2 the better of `bin` and `lut`."
)


@dataclass(frozen=True)
class Pair:
    baseline: Record
    optimised: Record

    @property
    def gain(self) -> float | None:
        if self.optimised.status != "ok":
            return None
        return float(self.baseline.seconds["eval"] / self.optimised.seconds["eval"])


def end_to_end(record: Record) -> float:
    return client_seconds(record) + float(record.seconds["prepare"] + record.seconds["eval"])


def pairs(records: list[Record]) -> dict[Series, list[Pair]]:
    by_level: dict[int, dict[tuple[Series, str, str, str], list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        params = record.params
        encoding = "bin" if params.encoding == "lut" and params.optimisation else params.encoding
        if record.benchmark.name in BENCHMARKS and encoding != "lut":
            key = Series.of(record), encoding, record.benchmark.name, size_of(record)
            by_level[params.optimisation][key].append(record)

    largest: dict[tuple[Series, str, str], Pair] = {}
    for key, (baseline, *_) in sorted(by_level[0].items(), key=lambda item: [*item[1][0].benchmark.constants.values()]):
        if baseline.status == "ok" and key in by_level[2]:
            best = min(by_level[2][key], key=lambda record: (record.status != "ok", record.seconds.get("eval", 0)))
            largest[key[:3]] = Pair(baseline, best)
    found = defaultdict(list)
    for key_of_largest, pair in sorted(largest.items(), reverse=True):
        found[key_of_largest[0]].append(pair)
    return dict(sorted(found.items(), key=lambda item: item[0].rank()))


def mean_gain(chosen: list[Pair]) -> float | None:
    """Returns the geometric mean gain, or None if -O2 failed anywhere, since a mean of the rest would flatter it."""
    gains = [min(pair.gain, LARGEST_RATIO) for pair in chosen if pair.gain]
    return statistics.geometric_mean(gains) if len(gains) == len(chosen) else None


def own_records(records: list[Record]) -> list[Record]:
    return [record for own in pairs(records).values() for pair in own for record in (pair.baseline, pair.optimised)]


def _times(gain: float | None) -> str:
    return "none" if gain is None else gain_text(gain)


def _row(pair: Pair) -> TableRow:
    benchmark, params = pair.baseline.benchmark, pair.optimised.params
    cells = [f"{benchmark.title}: {benchmark.size}, {params.encoding}"]
    if pair.gain is None:
        cells += [failure(pair.optimised), *(show(pair.baseline) for show in COLUMNS.values())]
    else:
        cells += [_times(pair.gain), *(f"{show(pair.baseline)} → {show(pair.optimised)}" for show in COLUMNS.values())]
    return TableRow(cells, params.backend)


def _heading(series: Series, own: list[Pair]) -> TableRow:
    by_encoding = defaultdict(list)
    for pair in own:
        by_encoding[pair.baseline.params.encoding].append(pair)
    means = ", ".join(f"{encoding} {_times(mean_gain(chosen))}" for encoding, chosen in by_encoding.items())
    title = f"{series} ({means})" if len(by_encoding) > 1 else str(series)
    return TableRow([title, f"mean gain {_times(mean_gain(own))}", *COLUMNS])


def speedups(records: list[Record]) -> Figure:
    rows = []
    for series, own in pairs(records).items():
        rows += [_heading(series, own), *map(_row, own)]
    shown = own_records(records)
    runs = len({record.run for record in shown})
    caption = f"Measured on {machine_name(shown)}, in {'one run' if runs == 1 else f'{runs} separate runs'}. {GUIDE}"
    return table_figure("What optimising gains", caption, rows, COLUMN_INCHES)

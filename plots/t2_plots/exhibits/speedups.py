"""What optimising gains and costs: -O2 beside -O0, on the paper's benchmarks."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from t2.formats.report import Record
from t2.formats.results import client_seconds
from t2_plots.chart import GAIN, Chart, Panel, Point, Series, measured
from t2_plots.exhibit import Exhibit, from_suite
from t2_plots.records import grouped, server_seconds, size_of
from t2_plots.style import LIBRARIES, by_kind, measured_on
from t2_plots.table import Cell, Part, Table, count_cell, gain_cell

LARGEST_RATIO = 1000
# The paper's benchmarks, with names that fit under a group of columns.
BENCHMARKS = {
    "neural_network": "network",
    "matrix_product": "matrix product",
    "euclidean_distance": "distance",
    "logistic_regression": "regression",
    "chi_squared": "chi-squared",
    "batched_pir": "batched PIR",
    "fibonacci": "Fibonacci",
    "hamming_distance": "Hamming",
    "relational_manhattan": "Manhattan, compared",
    "binary_manhattan": "Manhattan, by sign",
    "binary_pir": "binary PIR",
    "insertion_sort": "insertion sort",
    "batcher_sort": "Batcher sort",
    "crc8": "CRC-8",
    "crc32": "CRC-32",
}
GUIDE = (
    "Each benchmark is at the largest size at which -O0 finished. "
    "On CGGI, -O0 runs bits, and -O2 the faster of bits and look-up tables."
)


@dataclass(frozen=True)
class Pair:
    baseline: Record
    optimised: Record

    @property
    def gain(self) -> float | None:
        return server_seconds(self.baseline) / server_seconds(self.optimised) if self.optimised.status == "ok" else None


def end_to_end(record: Record) -> float:
    return client_seconds(record) + float(record.seconds.get("prepare", 0) + record.seconds["eval"])


def pairs(records: list[Record]) -> dict[Series, list[Pair]]:
    by_level: dict[int, dict[tuple[Series, str, str, str], list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        params = record.params
        encoding = "bin" if params.encoding == "lut" and params.optimisation else params.encoding
        if record.benchmark.name in BENCHMARKS and params.backend in LIBRARIES and encoding != "lut":
            key = Series.of(record), encoding, record.benchmark.name, size_of(record)
            by_level[params.optimisation][key].append(record)

    largest: dict[tuple[Series, str, str], Pair] = {}
    for key, (baseline, *_) in sorted(by_level[0].items(), key=lambda item: [*item[1][0].benchmark.constants.values()]):
        if baseline.status == "ok" and key in by_level[2]:
            best = min(by_level[2][key], key=lambda record: (record.status != "ok", record.seconds.get("eval", 0)))
            largest[key[:3]] = Pair(baseline, best)
    found = defaultdict(list)
    for key_of_largest, pair in largest.items():
        found[key_of_largest[0]].append(pair)
    return dict(sorted(found.items(), key=lambda item: item[0].rank()))


COSTS: dict[str, Callable[[Record], float]] = {
    "server's\nset-up": lambda record: record.seconds.get("prepare", 0),
    "keys": lambda record: record.bytes["keys"],
    "upload": lambda record: record.bytes["inputs"],
    "compile\ntime": lambda record: record.seconds["compile"],
}


def mean_gain(chosen: list[Pair]) -> float | None:
    """Returns the geometric mean gain, or None if -O2 failed anywhere, since a mean of the rest would flatter it."""
    gains = [min(pair.gain, LARGEST_RATIO) for pair in chosen if pair.gain]
    return statistics.geometric_mean(gains) if len(gains) == len(chosen) else None


def own_records(records: list[Record]) -> list[Record]:
    return [record for own in pairs(records).values() for pair in own for record in (pair.baseline, pair.optimised)]


def _by_kind(records: list[Record]) -> dict[str, list[Pair]]:
    return by_kind((pair for own in pairs(records).values() for pair in own), lambda pair: pair.baseline)


def _point(pair: Pair) -> Point:
    group = BENCHMARKS[pair.baseline.benchmark.name]
    slow, fast = measured(pair.baseline, group), measured(pair.optimised, group)
    if not (pair.gain and slow.number and fast.number):
        return fast
    details = dict(fast.details)
    for name, cost in ({"server time": server_seconds, "whole time": end_to_end} | COSTS).items():
        details |= {
            f"{' '.join(name.split())} at -O{each.params.optimisation}": cost(each)
            for each in (pair.baseline, pair.optimised)
        }
    slowest, fastest = slow.spread or (slow.number,) * 2, fast.spread or (fast.number,) * 2
    spread = (slowest[0] / fastest[1], slowest[1] / fastest[0]) if slow.spread or fast.spread else None
    return replace(fast, value=pair.gain, spread=spread, details=details)


def _caption(text: str, records: list[Record]) -> str:
    runs = len({record.run for record in records})
    return f"{text} {GUIDE} {measured_on(records)}" + f" The records are from {runs} separate runs." * (runs > 1)


def gains_chart(records: list[Record], _with_published: bool) -> Chart:
    panels = [
        Panel(kind, "columns", [_point(pair) for pair in sorted(own, key=_position)], quantity=GAIN)
        for kind, own in _by_kind(records).items()
    ]
    return Chart(panels, _caption("The server's time at -O0 over its time at -O2.", records))


def _position(pair: Pair) -> int:
    return list(BENCHMARKS).index(pair.baseline.benchmark.name)


def _mean_ratio(own: list[Pair], cost: Callable[[Record], float], power: int = 1) -> Cell:
    """Returns the mean of -O2's cost over -O0's, to a power."""
    ratios = [
        cost(pair.optimised) / cost(pair.baseline) for pair in own if cost(pair.optimised) and cost(pair.baseline)
    ]
    return gain_cell(statistics.geometric_mean(ratios) ** power) if ratios else Cell()


def _row(series: Series, own: list[Pair]) -> list[Cell]:
    cells = [Cell(str(series)), count_cell(len(own))]
    if (gain := mean_gain(own)) is None:
        return [*cells, Cell("-O2 failed")]
    return [
        *cells,
        gain_cell(gain),
        _mean_ratio(own, end_to_end, -1),
        *(_mean_ratio(own, cost) for cost in COSTS.values()),
    ]


def costs_table(records: list[Record], _with_published: bool) -> Table:
    headings = ["library", "benchmarks", "gain in\nserver time", "gain in\nwhole time", *COSTS]
    parts = [
        Part(kind, headings, [_row(*item) for item in grouped(own, lambda pair: Series.of(pair.baseline)).items()])
        for kind, own in _by_kind(records).items()
    ]
    text = (
        f"Geometric means over the benchmarks. A gain is -O0 over -O2, and each in server time is capped at "
        f"{LARGEST_RATIO:,}. The whole time adds making keys, encrypting, the server's set-up and decrypting. "
        "The last four columns are -O2 over -O0, so that less is better."
    )
    return Table(parts, _caption(text, records))


EXHIBITS = [
    Exhibit(name, title, from_suite(own_records, "speedups"), build, "--preset speedups")
    for name, title, build in (
        ("speedups", "What optimising gains", gains_chart),
        ("speedups-costs", "What optimising gains and costs", costs_table),
    )
]

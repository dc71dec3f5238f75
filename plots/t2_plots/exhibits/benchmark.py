"""Any benchmark across its sizes, and any program that `t2 compare` ranked."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from t2.base.wording import duration
from t2.formats.report import Record
from t2.formats.results import FULL_SLOTS, throughput
from t2_plots.chart import Chart, Panel, Point, Quantity, measured
from t2_plots.exhibit import Exhibit
from t2_plots.exhibits import comparison, phases
from t2_plots.records import Sources, finished, grouped, labels_of, size_of
from t2_plots.style import by_kind, measured_on, plain_size

# With this before it, a benchmark's name cannot be taken for a figure's.
PREFIX = "benchmark-"
MOST_GROUPS_OF_COLUMNS = 4
FEWEST_SIZES_OF_A_CURVE = 3
TIME_FOR_EACH_SET = Quantity("server time for each set of inputs", "seconds a set", duration)

Measure = Callable[[Record], object]


def _axis(records: list[Record]) -> tuple[str, Measure] | None:
    """Finds a positive number that alone tells the sizes apart: a constant, or else the width."""
    sizes = {record.benchmark.size for record in records}
    measures: dict[str, Measure] = {
        name: partial(lambda name, record: record.benchmark.constants.get(name), name)
        for name in records[0].benchmark.constants
    }
    for name, measure in (measures | {"bits in a word": lambda record: record.benchmark.width}).items():
        values = set(map(measure, records))
        pairs = {(record.benchmark.size, measure(record)) for record in records}
        if len(values) == len(sizes) == len(pairs) and all(
            isinstance(each, int | float) and each > 0 for each in values
        ):
            is_width = all(measure(record) == record.benchmark.width for record in records)
            return "bits in a word" if is_width else name, measure
    return None


def _in_order(records: list[Record]) -> list[Record]:
    """Sorts by size, with the numbers in a size's label compared as numbers."""

    def parts(record: Record) -> list[tuple[str, int]]:
        return [(text, int(digits or 0)) for text, digits in re.findall(r"(\D*)(\d{0,18})", record.benchmark.size)]

    return sorted(records, key=parts)


def _point(record: Record, group: str, position: float = 0) -> Point:
    return measured(record, group, record.params.encoding * (record.params.scheme == "cggi"), position=position)


def _short_labels(records: dict[str, Record]) -> tuple[str, dict[str, str]]:
    """Splits the sizes' labels into what they all share, and what is left of each."""
    parts = {size: plain_size(record, size).split(", ") for size, record in records.items()}
    shared = [
        part for part in next(iter(parts.values())) if len(parts) > 1 and all(part in own for own in parts.values())
    ]
    return ", ".join(shared), {
        size: ", ".join(part for part in own if part not in shared) for size, own in parts.items()
    }


def _panel(title: str, records: list[Record]) -> Panel | None:
    """Returns curves if one number gives the size, or else columns. Returns None if there are too many for those."""
    sizes = {record.benchmark.size: record for record in records}
    if len(sizes) >= FEWEST_SIZES_OF_A_CURVE and (axis := _axis(records)):
        name, measure = axis
        places = [float(str(measure(record))) for record in records]
        return Panel(
            title, "curves", [_point(each, f"{x:,.10g}", x) for each, x in zip(records, places, strict=True)], name
        )
    if len(sizes) > MOST_GROUPS_OF_COLUMNS:
        return None
    shared, labels = _short_labels(sizes)
    return Panel(title, "columns", [_point(record, labels[record.benchmark.size]) for record in records], shared)


def _rows(records: list[Record]) -> Panel:
    sizes = comparison.by_size(comparison.comparable(records) or records)
    shared, labels = _short_labels({size: own[0] for size, own in sizes.items()})
    return replace(comparison.rows_of_dots({labels[size]: own for size, own in sizes.items()}), title=shared)


def _throughput_panel(records: list[Record]) -> Panel:
    """Shows each library's best run for throughput, at the size that the most libraries ran with full slots."""
    sizes = grouped(finished(records), lambda record: size_of(record).removesuffix(f", {FULL_SLOTS}"))
    size, own = max(sizes.items(), key=lambda item: comparison.coverage(item[1]))
    best = [max(runs, key=throughput) for runs in grouped(own, lambda record: record.params.backend).values()]
    points = [measured(record, record.params.encoding, shared_by=record.circuit.instances) for record in best]
    return Panel(f"With full slots, {size}", "columns", points, quantity=TIME_FOR_EACH_SET)


def build(records: list[Record], _with_published: bool) -> Chart:
    records = _in_order(records)
    latencies = [record for record in records if FULL_SLOTS not in labels_of(record)] or records
    kinds = by_kind(latencies, lambda record: record)
    panels = [panel for title, own in kinds.items() if (panel := _panel(title, own))]
    sentences = ["The server's time at each size."]
    if len(panels) < len(kinds):
        panels = [_rows(latencies)]
        sentences.append(comparison.GUIDE)
    if len(latencies) < len(records) and finished(records):
        panels.append(_throughput_panel(records))
        sentences.append("With full slots, one run serves as many sets of inputs as its ciphertexts hold.")
    size, runs = phases.fastest_runs(latencies)
    if runs:
        panels.append(phases.phases_panel(", ".join(filter(None, ["Phases", plain_size(runs[0], size)])), runs))
        sentences.append(phases.GUIDE)
    return Chart(panels, " ".join([*sentences, measured_on(records)]))


def _gather(name: str, is_own: bool, sources: Sources) -> list[Record]:
    return sources.best(
        lambda some: [each for each in some if (each.benchmark.name, each.benchmark.own) == (name, is_own)]
    )


def benchmark_exhibits(sources: Sources) -> dict[str, Exhibit]:
    """Returns an exhibit for each benchmark that has records. The user's own comes before the suite's of one name."""
    everything = (record.benchmark for records in sources.latest.values() for record in records)
    return {
        PREFIX + each.name: Exhibit(PREFIX + each.name, each.title, partial(_gather, each.name, each.own), build, "")
        for each in sorted(everything, key=lambda benchmark: (benchmark.name, benchmark.own))
    }

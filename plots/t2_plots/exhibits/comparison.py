"""The overview: a row for each benchmark, with every library's time and the fastest of them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from t2.base.wording import duration
from t2.formats.report import Record
from t2.formats.results import FULL_SLOTS
from t2_plots.chart import SERVER_TIME, Chart, Panel, Point, Quantity, measured
from t2_plots.exhibit import Exhibit
from t2_plots.records import finished, grouped, labels_of, server_seconds, size_of
from t2_plots.style import LIBRARIES, look_of, measured_on, plain_size

GUIDE = (
    "A large marker is a library's best scheme and encoding, at the highest -O level that ran. "
    "A hollow one is a library that was too deep, over a limit or failed."
)


def by_size(records: list[Record]) -> dict[str, list[Record]]:
    """Groups one benchmark's records by the work that they do. A width counts only where it is what varies."""
    widths = (grouped(own, lambda record: record.benchmark.width) for own in grouped(records, size_of).values())
    width_varies = any(len(own.keys() - {None}) > 1 for own in widths)
    return grouped(records, lambda record: record.benchmark.size if width_varies else size_of(record))


def comparable(records: list[Record]) -> list[Record]:
    """Keeps our libraries' runs for latency, on the CPU if there are any, and on the fewest threads."""
    ours = [each for each in records if each.params.backend in LIBRARIES and FULL_SLOTS not in labels_of(each)]
    by_hardware = grouped(ours, lambda record: (record.params.device, record.params.threads))
    return by_hardware[min(by_hardware)] if ours else []


def coverage(records: list[Record]) -> tuple[int, int, float]:
    """Ranks sizes: first the one that the most libraries finished, and among those the one that takes longest."""
    ran = finished(records)
    return len({record.params.backend for record in ran}), len(ran), sum(map(server_seconds, ran))


def _row(label: str, records: list[Record], shared_by: Callable[[Record], float]) -> Iterator[Point]:
    for own in grouped(records, lambda record: record.params.backend).values():
        ways = grouped(own, lambda record: (record.params.scheme, record.params.encoding)).values()
        highest = (max(way, key=lambda record: record.params.optimisation) for way in ways)
        points = [measured(record, label, record.params.encoding, shared_by=shared_by(record)) for record in highest]
        best = min(points, key=lambda point: (point.number is None, point.number))
        yield from (replace(point, is_faint=point is not best) for point in points)


def rows_of_dots(
    rows: dict[str, list[Record]], quantity: Quantity = SERVER_TIME, shared_by: Callable[[Record], float] = lambda _: 1
) -> Panel:
    points = [point for label, records in rows.items() for point in _row(label, records, shared_by)]
    verdicts = {}
    for label, own in grouped((point for point in points if point.number), lambda point: point.group).items():
        best = min(own, key=lambda point: point.number or 0)
        verdicts[label] = f"{look_of(best.series.backend).name}, {best.series.detail}: {duration(best.number or 0)}"
    return Panel("", "dots", points, quantity=quantity, verdicts=verdicts)


def _rows_of_benchmark(records: list[Record]) -> Iterator[tuple[str, list[Record]]]:
    """Yields the size that the most libraries ran, and one more if some library ran only others."""
    sizes = sorted(by_size(records).items(), key=lambda item: coverage(item[1]), reverse=True)
    shown = {record.params.backend for record in sizes[0][1]}
    further = [item for item in sizes if any(record.params.backend not in shown for record in item[1])]
    for size, own in [sizes[0], *further[:1]]:
        yield ", ".join(filter(None, [own[0].benchmark.title, plain_size(own[0], size)])), own


def _shown(records: list[Record]) -> dict[str, list[Record]]:
    benchmarks = grouped(records, lambda record: (record.benchmark.title, record.benchmark.name, record.benchmark.own))
    rows: dict[str, list[Record]] = {}
    for (_, name, is_own), own in sorted(benchmarks.items()):
        for label, row in _rows_of_benchmark(ours) if (ours := comparable(own)) else ():
            rows[label + f" ({'your ' * is_own}{name})" * (label in rows)] = row
    return rows


def build(records: list[Record], _with_published: bool) -> Chart:
    summary = f"Each benchmark is at the size that the most libraries ran. {GUIDE} {measured_on(records)}"
    return Chart([rows_of_dots(_shown(records))], summary)


def own_records(records: list[Record]) -> list[Record]:
    return [record for row in _shown(records).values() for record in row]


EXHIBITS = [
    Exhibit(
        "comparison", "Server time on each library", lambda sources: sources.best(own_records), build, "--preset smoke"
    )
]

"""One HTML page with every machine's details, a table of all cells that filters and sorts, and every figure."""

from base64 import b64encode
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from t2.base.wording import byte_count, duration
from t2.formats.report import Machine, Record
from t2.formats.results import client_seconds, is_unstable, newest_of_each_cell, spread, throughput
from t2_plots.records import Sources, grouped
from t2_plots.style import look_of, machine_names, plain_size

WORDS = ("benchmark", "size", "library", "scheme", "encoding", "level", "machine", "status")
NUMBERS = ("latency", "spread", "throughput", "keys", "upload", "client", "memory")
COUNTS = ("threads", "ring", "depth", "products", "bootstraps")
FILTERS = ("benchmark", "library", "encoding", "level", "machine")
# A figure is shown half again as large as it would be printed.
PIXELS_AN_INCH = 144


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    inches: float
    png: bytes
    # The titles of the benchmarks that it shows.
    benchmarks: list[str]


def _number(value: float | None, show: Callable[[float], str] = "{:,}".format) -> tuple[str, float | None]:
    """Returns a number's text, and the value that it sorts by."""
    return "" if value is None else show(value), value


def _rate(sets: float) -> str:
    return f"{sets:,.0f}/s" if sets >= 100 else f"{sets:.3g}/s"


def _row(record: Record, machine: int, folder: str) -> dict[str, object]:
    params, circuit, sizes = record.params, record.circuit, record.bytes
    ran = record.status == "ok"
    status = record.status + " (skipped)" * record.skipped + " (unstable)" * is_unstable(record)
    library = look_of(params.backend).name + " on a GPU" * (params.device == "gpu")
    names = [record.benchmark.title, plain_size(record, record.benchmark.size), library, params.scheme.upper()]
    return {
        "words": [*names, params.encoding, f"-O{params.optimisation}", str(machine), status],
        "numbers": [
            _number(record.seconds["eval"] if ran else None, duration),
            _number(spread(record) if len(record.samples) > 1 else None, "{:.0%}".format),
            _number(throughput(record) if ran else None, _rate),
            *(_number(sizes.get(part), byte_count) for part in ("keys", "inputs")),
            _number(client_seconds(record) if ran and circuit else None, duration),
            _number(sizes.get("peak_rss"), byte_count),
            _number(params.threads),
            _number(params.ring_degree or None),
            *(_number(count if circuit else None) for count in (circuit.depth, circuit.mul, circuit.bootstrap)),
        ],
        "remarks": [folder, record.reason],
    }


def _details(records: list[Record]) -> dict[str, str]:
    def distinct(key: str) -> str:
        return ", ".join(sorted({value for record in records if (value := getattr(record, key))})) or "unknown"

    machine, dates = records[0].machine, sorted(record.date[:10] for record in records)
    statuses = Counter(record.status for record in records)
    gpus = sorted({gpu for record in records for gpu in record.params.gpus})
    hosts = sorted({record.host for record in records} - {""})
    parts = [*machine_names(records), f"{machine.memory_gib} GiB", machine.system, *gpus, *hosts]
    return {
        "hardware": ", ".join(filter(None, parts)),
        "libraries": distinct("library"),
        "T2": f"{distinct('version')}, at {distinct('commit')}",
        "measured": " to ".join(dict.fromkeys([dates[0], dates[-1]])),
        "cells": ", ".join(f"{count} {status}" for status, count in statuses.most_common()),
    }


def report(sources: Sources, pictures: list[Picture]) -> str:
    cells = [
        (folder, record)
        for folder, records in sources.everything.items()
        for own in grouped(records, lambda record: record.machine).values()
        for record in newest_of_each_cell(own)
    ]
    machines: dict[Machine, list[Record]] = grouped((record for _, record in cells), lambda record: record.machine)
    numbers = {machine: number for number, machine in enumerate(machines, 1)}
    cells.sort(key=lambda cell: cell[1].benchmark.title.casefold())
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    template = environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
    return template.render(
        machines=list(map(_details, machines.values())),
        pictures=pictures,
        pixels_an_inch=PIXELS_AN_INCH,
        words=WORDS,
        numbers=NUMBERS + COUNTS,
        filters=FILTERS,
        rows=[_row(record, numbers[record.machine], folder) for folder, record in cells],
    )

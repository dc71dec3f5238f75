"""One HTML page with every figure, a sortable table of the records, and the machine's details."""

from base64 import b64encode
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from t2.base.wording import byte_count, duration
from t2.formats.report import Record
from t2.formats.results import client_seconds, is_unstable
from t2_plots.style import library_name, machine_name

WORDS = ("benchmark", "size", "library", "scheme", "encoding", "level", "status")
NUMBERS = ("threads", "eval", "client", "keys", "upload", "memory", "ring", "depth", "products", "bootstraps")


def _number(value: float | None, show: Callable[[float], str] = "{:,}".format) -> tuple[str, float | None]:
    """Returns a number's text, and the value that it sorts by."""
    return "" if value is None else show(value), value


def _row(record: Record) -> dict[str, object]:
    params, circuit, seconds, sizes = record.params, record.circuit, record.seconds, record.bytes
    ran = record.status == "ok"
    status = record.status + " (skipped)" * record.skipped + " (unstable)" * is_unstable(record)
    library = library_name(params.backend) + " on a GPU" * (params.device == "gpu")
    names = [record.benchmark.title, record.benchmark.size, library, params.scheme.upper()]
    return {
        "words": [*names, params.encoding, f"-O{params.optimisation}", status],
        "numbers": [
            _number(params.threads),
            _number(seconds["eval"] if ran else None, duration),
            _number(client_seconds(record) if ran else None, duration),
            *(_number(sizes.get(part), byte_count) for part in ("keys", "inputs", "peak_rss")),
            _number(params.ring_degree or None),
            *(_number(count if circuit else None) for count in (circuit.depth, circuit.mul, circuit.bootstrap)),
        ],
        "reason": record.reason,
    }


def report(records: list[Record], images: dict[str, bytes]) -> str:
    def distinct(key: str) -> str:
        return ", ".join(sorted({value for record in records if (value := getattr(record, key))})) or "unknown"

    machine, dates = records[0].machine, sorted(record.date[:10] for record in records)
    statuses = Counter(record.status for record in records)
    details = {
        "Processor": machine_name(records),
        "Memory": f"{machine.memory_gib} GiB",
        "System": machine.system,
        "Libraries": distinct("library"),
        "T2": f"{distinct('version')}, at {distinct('commit')}",
        "Measured": " to ".join(dict.fromkeys([dates[0], dates[-1]])),
        "Cells": ", ".join(f"{count} {status}" for status, count in statuses.most_common()),
    }
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(source)
    return template.render(
        details=details,
        images={title: b64encode(image).decode() for title, image in images.items()},
        words=WORDS,
        numbers=NUMBERS,
        rows=[_row(record) for record in sorted(records, key=lambda record: record.benchmark.title)],
    )

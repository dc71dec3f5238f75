"""The CPU against the GPU, on every cell that was tried on a GPU."""

from dataclasses import replace

from t2.formats.report import Record
from t2_plots.chart import Chart, Panel, Point, measured
from t2_plots.exhibit import Exhibit
from t2_plots.records import finished, grouped, server_seconds
from t2_plots.style import gain_text, measured_on, plain_size


def _work(record: Record) -> tuple[object, ...]:
    params, benchmark = record.params, record.benchmark
    return benchmark.name, benchmark.own, benchmark.size, params.backend, params.encoding, params.optimisation


def own_records(records: list[Record]) -> list[Record]:
    on_gpu = {_work(r) for r in records if r.params.device == "gpu" and r.params.scheme == "cggi"}
    return [record for record in records if record.params.scheme == "cggi" and _work(record) in on_gpu]


def _point(record: Record, peers: list[Record]) -> Point:
    point = measured(record, plain_size(record, record.benchmark.size), record.params.encoding)
    on_cpu = [peer for peer in finished(peers) if peer.params.device == "cpu" and _work(peer) == _work(record)]
    details = {**point.details, "bootstraps": record.circuit.bootstrap if record.circuit else None}
    if record.params.device == "gpu" and point.number and on_cpu:
        gain = min(map(server_seconds, on_cpu)) / point.number
        return replace(point, note=gain_text(gain), details=details | {"gain": gain})
    return replace(point, details=details)


def build(records: list[Record], _with_published: bool) -> Chart:
    ordered = sorted(records, key=lambda record: (record.benchmark.title, [*record.benchmark.constants.values()]))
    panels = [
        Panel(title, "columns", [_point(record, own) for record in own])
        for title, own in grouped(ordered, lambda record: record.benchmark.title).items()
    ]
    gpus = next((" + ".join(record.params.gpus) for record in records if record.params.gpus), "")
    ratios = " The number above it is its gain over the fastest run on the CPU."
    summary = (
        "Each device runs the circuit that was compiled for it, and a GPU's time includes its transfers."
        + ratios * any(point.note for panel in panels for point in panel.points)
        + f" {measured_on(records)} "
        + (f"The GPU is {gpus}." if gpus else "It had no GPU.")
    )
    return Chart(panels, summary)


EXHIBITS = [
    Exhibit("cpu-gpu", "CPU against GPU", lambda sources: sources.best(own_records, "gpu"), build, "--preset gpu")
]

"""The CPU against the GPU, on every cell that was tried on a GPU."""

from collections import defaultdict

from matplotlib.figure import Figure

from t2.base.wording import duration
from t2.formats.report import Record
from t2_plots.bars import Group, Line, Panel, Row, Series, chart
from t2_plots.style import failure, machine_name


def _work(record: Record) -> tuple[object, ...]:
    params, benchmark = record.params, record.benchmark
    return benchmark.name, benchmark.size, params.backend, params.encoding, params.optimisation


def own_records(records: list[Record]) -> list[Record]:
    on_gpu = {_work(r) for r in records if r.params.device == "gpu" and r.params.scheme == "cggi"}
    return [record for record in records if record.params.scheme == "cggi" and _work(record) in on_gpu]


def _row(record: Record, peers: list[Record]) -> Row:
    params = record.params
    label = f"{Series.of(record)}, {params.encoding}"
    if record.status != "ok":
        return Row(label, params.backend, [Line(failure(record), None, params.optimisation)])
    seconds = record.seconds["eval"]
    text = f"-O{params.optimisation}: {duration(seconds)}, {record.circuit.bootstrap:,} bootstraps"
    on_cpu = [
        peer.seconds["eval"]
        for peer in peers
        if peer.status == "ok" and peer.params.device == "cpu" and _work(peer) == _work(record)
    ]
    if params.device == "gpu" and on_cpu:
        text += f", {min(on_cpu) / seconds:.3g}x"
    return Row(label, params.backend, [Line(text, seconds, params.optimisation)])


def cpu_against_gpu(records: list[Record]) -> Figure:
    records = own_records(records)
    by_title: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in sorted(records, key=lambda record: list(record.benchmark.constants.values())):
        by_title[record.benchmark.title][record.benchmark.size].append(record)

    def group(size: str, peers: list[Record]) -> Group:
        ordered = sorted(peers, key=lambda record: (_work(record), record.params.device, Series.of(record)))
        return Group(size, [_row(record, peers) for record in ordered])

    panels = [Panel(title, [group(*item) for item in sizes.items()]) for title, sizes in sorted(by_title.items())]
    gpus = next((" + ".join(r.params.gpus) for r in records if r.params.gpus), "no GPU")
    caption = (
        f"Measured on {machine_name(records)}, with {gpus}, at 128-bit security. The GPU runs CGGI only. Each device "
        "runs the circuit compiled for it, and a GPU's time includes its transfers. A ratio is to the fastest CPU row."
    )
    return chart("CPU against GPU", caption, panels, 3)

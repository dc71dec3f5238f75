"""Where a whole run's time goes: making keys, encrypting, the server's two steps, and decrypting."""

from t2.base.wording import duration
from t2.formats.report import Record
from t2_plots.chart import Chart, Panel, Point, Quantity, Series
from t2_plots.exhibit import Exhibit, from_suite, preset_flags
from t2_plots.exhibits.comparison import by_size, comparable, coverage
from t2_plots.records import finished, grouped, server_seconds
from t2_plots.style import LIBRARIES, look_of, measured_on, plain_size

PHASES = {
    "keygen": "making keys",
    "encrypt": "encrypting",
    "prepare": "server's set-up",
    "eval": "server time",
    "decrypt": "decrypting",
}
WHOLE_TIME = Quantity("whole time", "seconds", duration)
BENCHMARKS = ("euclidean_distance", "neural_network", "hamming_distance", "batcher_sort")
GUIDE = "A stacked column is a library's fastest run, with its whole time on top. Keys are made once for many runs."


def fastest_runs(records: list[Record]) -> tuple[str, list[Record]]:
    """Returns the size of one benchmark that the most libraries finished, and each library's fastest run at it."""
    size, own = max(by_size(comparable(records)).items(), key=lambda item: coverage(item[1]), default=("", []))
    by_library = grouped(finished(own), lambda record: record.params.backend)
    return size, [min(by_library[name], key=server_seconds) for name in LIBRARIES if name in by_library]


def phases_panel(title: str, runs: list[Record]) -> Panel:
    points = [
        Point(
            f"{look_of(record.params.backend).name}\n{record.params.encoding}",
            Series.of(record),
            name,
            record.seconds.get(step, 0),
            details={"size": record.benchmark.size, "encoding": record.params.encoding},
        )
        for record in runs
        for step, name in PHASES.items()
    ]
    return Panel(title, "stacks", points, quantity=WHOLE_TIME)


def _by_benchmark(records: list[Record]) -> dict[str, list[Record]]:
    named = grouped(records, lambda record: record.benchmark.name)
    found = (fastest_runs(named[name]) for name in BENCHMARKS if name in named)
    return {f"{runs[0].benchmark.title}, {plain_size(runs[0], size)}": runs for size, runs in found if runs}


def own_records(records: list[Record]) -> list[Record]:
    return [record for runs in _by_benchmark(records).values() for record in runs]


def build(records: list[Record], _with_published: bool) -> Chart:
    panels = [phases_panel(title, runs) for title, runs in _by_benchmark(records).items()]
    return Chart(panels, f"{GUIDE} {measured_on(records)}")


EXHIBITS = [
    Exhibit(
        "phases", "Where the time goes", from_suite(own_records, "quick"), build, preset_flags("quick", *BENCHMARKS)
    )
]

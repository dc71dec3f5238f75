"""The overview: one panel for each benchmark, with each encoding at the size that the most libraries ran."""

from collections import defaultdict

from matplotlib.figure import Figure

from t2.formats.report import Record
from t2_plots.bars import Group, Panel, Row, Series, chart, measured_line, reading_guide
from t2_plots.style import machine_name

ENCODINGS = {
    "int": "integers",
    "fp": "reals",
    "bin": "bits",
    "lut": "lookup tables",
    "bridged": "bridged",
    "radix": "digits",
}


def _coverage(records: list[Record]) -> tuple[int, float]:
    times = [record.seconds["eval"] for record in records if record.status == "ok"]
    return len(times), sum(times)


def _panel(records: list[Record]) -> Panel:
    by_encoding: dict[str, dict[str, list[Record]]] = {encoding: defaultdict(list) for encoding in ENCODINGS}
    for record in records:
        by_encoding[record.params.encoding][record.benchmark.size].append(record)
    groups, size = [], ""
    for encoding, by_size in by_encoding.items():
        if by_size:
            # `lut` is shown at the same size as `bin` above it, so that the two can be compared.
            if encoding != "lut" or size not in by_size:
                size = max(by_size, key=lambda size: _coverage(by_size[size]))
            rows = [
                Row(
                    str(Series.of(record)),
                    record.params.backend,
                    [measured_line(record, record.params.optimisation, by_size[size])],
                )
                for record in sorted(by_size[size], key=lambda record: Series.of(record).rank())
            ]
            groups.append(Group(f"{ENCODINGS[encoding]}: {size}", rows))
    return Panel(records[0].benchmark.title, groups)


def comparison(records: list[Record]) -> Figure:
    def subject(record: Record) -> tuple[str, str]:
        return record.benchmark.name, record.params.encoding

    by_level = sorted(records, key=lambda record: record.params.optimisation)
    highest = {subject(record): record.params.optimisation for record in by_level}
    shown = [record for record in records if record.params.optimisation == highest[subject(record)]]
    by_benchmark = defaultdict(list)
    for record in shown:
        by_benchmark[record.benchmark.name].append(record)
    panels = sorted(map(_panel, by_benchmark.values()), key=lambda panel: (-panel.height, panel.title))
    caption = f"Measured on {machine_name(records)}. {reading_guide(shown)}"
    return chart("Server time on each library", caption, panels, 2 if len(panels) <= 6 else 3)

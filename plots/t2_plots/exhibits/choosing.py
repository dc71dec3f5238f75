"""Which library and encoding to pick: one row for each kind of work, with a benchmark that stands for it."""

from dataclasses import dataclass, replace

from t2.base.wording import duration
from t2.formats.report import Record
from t2_plots.chart import Chart, Quantity
from t2_plots.exhibit import Exhibit, from_suite, preset_flags
from t2_plots.exhibits.comparison import comparable, rows_of_dots
from t2_plots.records import Sources, finished, size_of
from t2_plots.style import measured_on

EXACT = ("int", "bin", "lut", "bridged", "radix")
WIDE_WORDS = "radix_arithmetic"


@dataclass(frozen=True)
class Work:
    kind: str
    example: str
    benchmark: str
    sizes: tuple[str, ...]
    encodings: tuple[str, ...] = EXACT
    width: int | None = None
    preset: str = "quick"

    def own_records(self, records: list[Record]) -> list[Record]:
        own = [
            record
            for record in records
            if record.benchmark.name == self.benchmark
            and size_of(record) in self.sizes
            and record.params.encoding in self.encodings
            and self.width in (None, record.benchmark.width)
        ]
        # A row answers nothing unless each of its sizes has a time.
        return comparable(own) if set(map(size_of, finished(own))) == set(self.sizes) else []


WORK = [
    Work(
        "Sums and products of integers",
        "product of two 8 \N{MULTIPLICATION SIGN} 8 matrices",
        "matrix_product",
        ("8 x 8, entries to 9",),
    ),
    Work(
        "Sums and products of reals",
        "network of 784, 100 and 10 neurons",
        "neural_network",
        ("784 pixels, 100 hidden neurons",),
        ("fp",),
    ),
    Work("A few comparisons of small values", "Manhattan distance of 8 elements", "relational_manhattan", ("n = 8",)),
    Work("Comparisons, then products", "capped regression on 4-bit words", "bridged_log", ("4 features, 4 outputs",)),
    Work("A look-up at a secret index", "one of 32 entries", "binary_pir", ("32 entries",)),
    Work("Long chains of comparisons", "sorting 8 words", "batcher_sort", ("n = 8",)),
    Work("Mostly XOR", "CRC-32 of 4 bytes", "crc32", ("4-byte message",)),
    Work(
        "Wide words in thousands of lanes",
        "64-bit product, time for each lane",
        WIDE_WORDS,
        ("product, 16384 lanes", "product, one lane"),
        width=64,
        preset="radix",
    ),
]


def gather(sources: Sources) -> list[Record]:
    return [record for work in WORK for record in from_suite(work.own_records, work.preset)(sources)]


def _lanes(record: Record) -> float:
    return float(record.benchmark.constants["LANES"]) if record.benchmark.name == WIDE_WORDS else 1


def build(records: list[Record], _with_published: bool) -> Chart:
    rows = {f"{work.kind}\n{work.example}": own for work in WORK if (own := work.own_records(records))}
    panel = rows_of_dots(rows, Quantity("server time; further left is faster", "seconds", duration), _lanes)
    verdicts = {row: "\n".join(text.split(": ")) for row, text in panel.verdicts.items()}
    panel = replace(panel, points=[point for point in panel.points if not point.is_faint], verdicts=verdicts)
    machines = " All times in a row are from one machine." * (len({record.machine for record in records}) > 1)
    summary = (
        "One benchmark stands for each kind of work. A marker is a library's best scheme and encoding, "
        "and a library without one was not run on that benchmark."
    )
    return Chart([panel], f"{summary} {measured_on(records)}{machines}")


EXHIBITS = [
    Exhibit(
        "choosing",
        "Which library and encoding to pick",
        gather,
        build,
        preset_flags("quick", *(work.benchmark for work in WORK if work.preset == "quick")),
    )
]

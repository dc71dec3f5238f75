"""The figures of the T2 paper (chapter 3 of the dissertation) that put the libraries side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from t2.formats.report import Record
from t2_plots.chart import Chart, Panel, Point, measured, not_run, series_in
from t2_plots.exhibit import DISSERTATION, Exhibit, from_suite, preset_flags
from t2_plots.published import Published, about_published, published_times
from t2_plots.records import grouped, labels_of, size_of
from t2_plots.style import LIBRARIES, measured_on, plain_size

# These labels mark the sizes at which chapters 4 and 6 run the same benchmarks.
LATER_CHAPTERS = {"whole words", "1024-byte message"}
DOMAINS = {"integer": "Integers", "float": "Reals", "binary": "Words of encrypted bits"}


@dataclass(frozen=True)
class Size:
    # Its name in the published data, in our records, and on the axis.
    published: str
    label: str
    tick: str


@dataclass(frozen=True)
class Subject:
    """What one panel shows."""

    benchmark: str
    published_name: str
    axis: str
    sizes: list[Size]
    domain: str = "integer"
    title: str = ""
    # Whether the panel of integers also shows CGGI on words, as the paper does.
    with_cggi: bool = True

    def shows(self, record: Record) -> bool:
        params = record.params
        is_gates = (params.scheme, params.encoding) == ("cggi", "bin")
        is_integer = params.encoding == "int" or (is_gates and self.with_cggi)
        domains = {"integer": is_integer, "float": params.encoding == "fp", "binary": params.encoding == "bin"}
        is_own = record.benchmark.name == self.benchmark and LATER_CHAPTERS.isdisjoint(labels_of(record))
        return is_own and domains[self.domain]

    def published(self, number: str) -> list[Published]:
        return [
            time
            for time in published_times()
            if (time.figure.rstrip("ab"), time.benchmark, time.domain) == (number, self.published_name, self.domain)
            and (time.backend != "tfhe" or time.outcome != "not supported")
        ]


@dataclass(frozen=True)
class PaperFigure:
    # The figure's number, which is empty for times that the paper gives in no figure.
    number: str
    title: str
    summary: str
    subjects: list[Subject]

    def own_records(self, records: list[Record]) -> list[Record]:
        ours = (record for record in records if record.params.backend in LIBRARIES)
        return [record for record in ours if any(subject.shows(record) for subject in self.subjects)]

    def build(self, records: list[Record], with_published: bool) -> Chart:
        levels = sorted({record.params.optimisation for record in records})
        panels = [
            Panel(
                subject.title or DOMAINS[subject.domain],
                "columns",
                list(self._points(subject, list(filter(subject.shows, records)), levels, with_published)),
                subject.axis,
            )
            for subject in self.subjects
        ]
        on_words = any(
            subject.domain == "integer" and subject.shows(record) and record.params.scheme == "cggi"
            for subject in self.subjects
            for record in records
        )
        times = [time for subject in self.subjects for time in subject.published(self.number)] * with_published
        words = " CGGI runs on words of bits, as wide as the result needs." * on_words
        return Chart(panels, f"{self.summary}{words} {measured_on(records)}{about_published(times)}")

    def _points(
        self, subject: Subject, records: list[Record], levels: list[int], with_published: bool
    ) -> Iterator[Point]:
        """Yields a point for each record, and a mark at each of `levels` for what was not run here."""
        by_size = grouped(records, size_of)
        for size in subject.sizes:
            ours = [measured(record, size.tick) for record in by_size.pop(size.label, [])]
            yield from ours
            times = [time.point(size.tick) for time in subject.published(self.number) if time.size == size.published]
            ran = {(point.series, point.layer) for point in ours}
            for series in series_in([*ours, *times]):
                yield from (not_run(size.tick, series, level) for level in levels if (series, level) not in ran)
            yield from times * with_published
        for label, own in by_size.items():
            yield from (measured(record, plain_size(record, label)) for record in own)

    def exhibit(self) -> Exhibit:
        return Exhibit(
            f"figure-{self.number}" if self.number else self.title.lower(),
            self.title,
            from_suite(self.own_records, "quick"),
            self.build,
            preset_flags("full", *(subject.benchmark for subject in self.subjects)),
            f"figure {self.number} of {DISSERTATION}" if self.number else DISSERTATION,
        )


def _sizes(label: str, *sizes: int, tick: str = "{0}") -> list[Size]:
    return [Size(str(size), label.format(size), tick.format(size)) for size in sizes]


def _both(subject: Subject) -> list[Subject]:
    return [subject, replace(subject, domain="float")]


def _vectors(benchmark: str, published_name: str, *sizes: int) -> Subject:
    return Subject(benchmark, published_name, "elements", _sizes("n = {}", *sizes))


REGRESSION_SIZES = _sizes("{} features to 30, batch of 10", 4, 8, 16)
REGRESSION = Subject("logistic_regression", "logistic_regression", "features", REGRESSION_SIZES)
NETWORK_SIZES = _sizes("784 pixels, {} hidden neurons", 50, 100, 150)
NETWORK = Subject("neural_network", "neural_network", "hidden neurons", NETWORK_SIZES)
MATRIX_SIZES = _sizes("{0} x {0}, entries to 9", 4, 8, 16, tick="{0} \N{MULTIPLICATION SIGN} {0}")
MATRIX = Subject("matrix_product", "matrix_mult", "size of each matrix", MATRIX_SIZES)
DISTANCE = _vectors("euclidean_distance", "euclidean", 64, 128)
CHI_SQUARED = Subject("chi_squared", "chi_squared", "", [Size("", "counts to 15", "counts up to 15")])
CRC8 = Subject("crc8", "crc", "", [Size("8", "1-byte message", "1-byte message")], "binary", "CRC-8")
CRC32 = Subject("crc32", "crc", "", [Size("32", "4-byte message", "4-byte message")], "binary", "CRC-32")
HAMMING = replace(_vectors("hamming_distance", "hamming", 4, 8), with_cggi=False)
PIR_SIZES = [Size(str(entries // 2), f"{entries} entries", str(entries)) for entries in (8, 16, 32)]

FIGURES = [
    PaperFigure(
        "3.3",
        "Logistic regression",
        "A cubic sigmoid of a weighted sum, for ten samples whose features are at most 30.",
        _both(REGRESSION),
    ),
    PaperFigure(
        "3.4",
        "Neural network",
        "Two dense layers with public weights, and squaring between them, on 784 pixels.",
        _both(NETWORK),
    ),
    PaperFigure(
        "3.5",
        "Cyclic redundancy checks",
        "The checksum of an encrypted message. Modulo 2 it needs no product, but Lattigo cannot work modulo 2.",
        [CRC8, CRC32],
    ),
    PaperFigure(
        "3.6",
        "Manhattan distance",
        "The sum of absolute differences between two encrypted vectors.",
        [
            replace(_vectors("relational_manhattan", "manhattan", 4, 8), title="Integers, by comparison"),
            replace(_vectors("binary_manhattan", "manhattan", 4, 8), domain="binary", title="Words, by the sign bit"),
        ],
    ),
    PaperFigure(
        "3.7",
        "Hamming distance",
        "The number of positions at which two encrypted vectors differ.",
        [HAMMING, replace(HAMMING, domain="binary")],
    ),
    PaperFigure("3.8", "Matrix product", "The product of two encrypted matrices with entries up to 9.", _both(MATRIX)),
    PaperFigure(
        "3.9",
        "Batched private information retrieval",
        "An encrypted database times an encrypted one-hot query, with one entry in each lane.",
        _both(Subject("batched_pir", "batched_pir", "entries", _sizes("{} entries", 64, 128, 256))),
    ),
    PaperFigure("3.10", "Squared Euclidean distance", "The distance between two encrypted vectors.", _both(DISTANCE)),
    PaperFigure(
        "3.11",
        "Oblivious sorting",
        "Sorting encrypted words of 4 bits.",
        [
            Subject(name, name, "words", _sizes("n = {}", 4, 8, 16), "binary", title)
            for name, title in (("insertion_sort", "Insertion sort"), ("batcher_sort", "Batcher's network"))
        ],
    ),
    PaperFigure(
        "3.12",
        "Binary private information retrieval",
        "An encrypted index selects from an encrypted database. The paper labels these sizes with half their entries.",
        [Subject("binary_pir", "binary_pir", "entries", PIR_SIZES, "binary")],
    ),
    PaperFigure("", "Chi-squared", "The encrypted terms of the Hardy-Weinberg test.", _both(CHI_SQUARED)),
    PaperFigure(
        "",
        "Fibonacci",
        "One addition for each step, from two encrypted seeds.",
        [Subject("fibonacci", "fibonacci", "steps", _sizes("{} steps", 20, 30, 40))],
    ),
]
EXHIBITS = [figure.exhibit() for figure in FIGURES]

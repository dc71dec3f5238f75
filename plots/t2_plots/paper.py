"""The figures of the T2 paper (chapter 3 of the dissertation), from our records."""

from dataclasses import dataclass, field, replace

from matplotlib.figure import Figure

from t2.formats.report import Record
from t2_plots.bars import Group, Panel, Row, Series, chart, measured_line, published_line, reading_guide
from t2_plots.published import SOURCE, Published, published_times
from t2_plots.records import labels_of, size_of
from t2_plots.style import machine_name

OWN_COMPILER = "T2"
# These labels mark the sizes at which chapters 4 and 6 run the same benchmarks.
LATER_CHAPTERS = {"whole words", "1024-byte message"}
DOMAINS = {"integer": "Integers", "float": "Reals", "binary": "Words of encrypted bits"}


@dataclass(frozen=True)
class Subject:
    """What one panel shows."""

    benchmark: str
    published_name: str
    # Our name for each size, by the paper's.
    sizes: dict[str, str]
    domain: str = "integer"
    title: str = ""
    # Whether the panel of integers also shows CGGI on words, as the paper does.
    with_cggi: bool = True
    # If this is given, the panel shows only these libraries and schemes, and only at the paper's sizes.
    only: list[Series] = field(default_factory=list)

    def shows(self, record: Record) -> bool:
        params = record.params
        is_gates = (params.scheme, params.encoding) == ("cggi", "bin")
        is_integer = params.encoding == "int" or (is_gates and self.with_cggi)
        domains = {"integer": is_integer, "float": params.encoding == "fp", "binary": params.encoding == "bin"}
        is_wanted = not self.only or (Series.of(record) in self.only and size_of(record) in self.sizes.values())
        is_own = record.benchmark.name == self.benchmark and LATER_CHAPTERS.isdisjoint(labels_of(record))
        return bool(is_own and domains[self.domain] and is_wanted)


@dataclass(frozen=True)
class PaperFigure:
    # The figure's number, which is empty for times that the paper gives in no figure.
    number: str
    title: str
    summary: str
    subjects: list[Subject]

    @property
    def heading(self) -> str:
        return f"Figure {self.number}: {self.title}" if self.number else self.title

    def own_records(self, records: list[Record]) -> list[Record]:
        return [record for record in records if any(subject.shows(record) for subject in self.subjects)]

    def draw(self, records: list[Record], with_published: bool) -> Figure:
        records = self.own_records(records)
        levels = sorted({record.params.optimisation for record in records})
        panels = [self._panel(subject, records, levels, with_published) for subject in self.subjects]
        caption = f"{self.summary} Measured on {machine_name(records)}. {reading_guide(records)}"
        if with_published or any(subject.only for subject in self.subjects):
            caption += f" Hatched bars are published in {SOURCE}, with other parameters and inputs."
        return chart(self.heading, caption, panels, 2)

    def _panel(self, subject: Subject, records: list[Record], levels: list[int], with_published: bool) -> Panel:
        records = list(filter(subject.shows, records))
        times = [
            time
            for time in published_times()
            if (time.figure.rstrip("ab"), time.benchmark, time.domain)
            == (self.number, subject.published_name, subject.domain)
            and (time.backend != "tfhe" or time.outcome != "not supported")
        ]
        groups = []
        for size, label in subject.sizes.items():
            here = [time for time in times if time.size == size]
            ours = [time for time in here if time.compiler == OWN_COMPILER]
            groups.append(_group(label, records, levels, ours, with_published))
            groups[-1].rows.extend(
                Row(f"{time.compiler}, {time.library}", time.backend, [published_line(time)])
                for time in here
                if time.compiler != OWN_COMPILER
            )
        for label in dict.fromkeys(map(size_of, records)):
            if label not in subject.sizes.values():
                groups.append(replace(_group(label, records, [], [], False), title=f"{label} (not in the paper)"))
        return Panel(subject.title or DOMAINS[subject.domain], groups)


def _group(label: str, records: list[Record], levels: list[int], times: list[Published], with_published: bool) -> Group:
    """Builds one size's group. Each series in the paper gets a line at each of `levels`, even if not run here."""
    records = [record for record in records if size_of(record) == label]
    published = {Series(time.backend, time.scheme): time for time in times}
    rows = []
    for series in sorted({*published, *map(Series.of, records)}, key=Series.rank):
        by_level = {record.params.optimisation: record for record in records if Series.of(record) == series}
        widths = {width for record in by_level.values() if (width := record.benchmark.width)}
        row = Row(f"{series}" + "".join(f", {width} bits" for width in sorted(widths)), series.backend)
        for level in sorted({*by_level, *(levels if series in published else [])}):
            row.lines.append(measured_line(by_level.get(level), level, records))
        if with_published and series in published:
            row.lines.append(published_line(published[series]))
        rows.append(row)
    return Group(label, rows)


def _sizes(label: str, *sizes: int) -> dict[str, str]:
    return {str(size): label.format(size) for size in sizes}


def _both(subject: Subject) -> list[Subject]:
    return [subject, replace(subject, domain="float")]


def _on_seal_and_openfhe(subject: Subject, size: str) -> list[Subject]:
    subject = replace(subject, sizes={size: subject.sizes[size]})
    return [
        replace(subject, domain=domain, only=[Series("seal", scheme), Series("openfhe", scheme)])
        for domain, scheme in (("integer", "bfv"), ("float", "ckks"))
    ]


REGRESSION = Subject("logistic_regression", "logistic_regression", _sizes("{} features to 30, batch of 10", 4, 8, 16))
NETWORK = Subject("neural_network", "neural_network", _sizes("784 pixels, {} hidden neurons", 50, 100, 150))
MATRIX = Subject("matrix_product", "matrix_mult", _sizes("{0} x {0}, entries to 9", 4, 8, 16))
DISTANCE = Subject("euclidean_distance", "euclidean", _sizes("n = {}", 64, 128))
CHI_SQUARED = Subject("chi_squared", "chi_squared", {"": "counts to 15"})
CRC32 = Subject("crc32", "crc", {"32": "4-byte message"}, "binary", "CRC-32")
HAMMING = Subject("hamming_distance", "hamming", _sizes("n = {}", 4, 8), with_cggi=False)
ON_TFHE = [Series("tfhe", "cggi")]
OTHER_COMPILERS = "Other compilers were not run here."

FIGURES = [
    PaperFigure("3.3", "Logistic regression", "A cubic sigmoid of a weighted sum, for ten samples.", _both(REGRESSION)),
    PaperFigure("3.4", "Neural network", "Two dense layers with public weights, and squaring between.", _both(NETWORK)),
    PaperFigure(
        "3.5",
        "Cyclic redundancy checks",
        "The checksum of an encrypted message. Modulo 2 it needs no product; Lattigo cannot work modulo 2.",
        [Subject("crc8", "crc", {"8": "1-byte message"}, "binary", "CRC-8"), CRC32],
    ),
    PaperFigure(
        "3.6",
        "Manhattan distance",
        "The sum of absolute differences between two encrypted vectors of n elements.",
        [
            Subject("relational_manhattan", "manhattan", _sizes("n = {}", 4, 8), "integer", "Integers, by comparison"),
            Subject("binary_manhattan", "manhattan", _sizes("n = {}", 4, 8), "binary", "Words, by the sign bit"),
        ],
    ),
    PaperFigure(
        "3.7",
        "Hamming distance",
        "The number of positions at which two encrypted vectors of n elements differ.",
        [HAMMING, replace(HAMMING, domain="binary")],
    ),
    PaperFigure("3.8", "Matrix product", "The product of two encrypted square matrices.", _both(MATRIX)),
    PaperFigure(
        "3.9",
        "Batched private information retrieval",
        "An encrypted database times an encrypted one-hot query, with one entry in each lane.",
        _both(Subject("batched_pir", "batched_pir", _sizes("{} entries", 64, 128, 256))),
    ),
    PaperFigure("3.10", "Squared Euclidean distance", "Between two encrypted vectors of n elements.", _both(DISTANCE)),
    PaperFigure(
        "3.11",
        "Oblivious sorting",
        "Sorting n encrypted words of 4 bits.",
        [
            Subject(name, name, _sizes("n = {}", 4, 8, 16), "binary", title)
            for name, title in (("insertion_sort", "Insertion sort"), ("batcher_sort", "Batcher's network"))
        ],
    ),
    PaperFigure(
        "3.12",
        "Binary private information retrieval",
        "An encrypted index selects from an encrypted database. The paper labels these sizes with half their entries.",
        [Subject("binary_pir", "binary_pir", {str(n // 2): f"{n} entries" for n in (8, 16, 32)}, "binary")],
    ),
    PaperFigure("3.15", "Matrix product, beside other compilers", OTHER_COMPILERS, _on_seal_and_openfhe(MATRIX, "16")),
    PaperFigure(
        "3.16",
        "Squared Euclidean distance, beside other compilers",
        OTHER_COMPILERS,
        _on_seal_and_openfhe(DISTANCE, "128"),
    ),
    PaperFigure(
        "3.17",
        "Gate circuits, beside other compilers",
        OTHER_COMPILERS,
        [replace(CHI_SQUARED, domain="binary", title="Chi-squared", only=ON_TFHE), replace(CRC32, only=ON_TFHE)],
    ),
    PaperFigure("", "Chi-squared", "The encrypted terms of the Hardy-Weinberg test.", _both(CHI_SQUARED)),
    PaperFigure(
        "",
        "Fibonacci",
        "One addition for each step, from two encrypted seeds.",
        [Subject("fibonacci", "fibonacci", _sizes("{} steps", 20, 30, 40))],
    ),
]

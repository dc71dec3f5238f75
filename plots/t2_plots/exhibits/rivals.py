"""Figures 3.15 to 3.17 of the dissertation: T2 beside other compilers, on the same library."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from t2.formats.report import Record
from t2_plots.chart import Chart, Panel, Point, measured, not_run
from t2_plots.exhibit import DISSERTATION, Exhibit, from_suite, preset_flags
from t2_plots.exhibits.paper import CHI_SQUARED, CRC32, DISTANCE, DOMAINS, MATRIX, Subject
from t2_plots.published import about_published
from t2_plots.records import Sources, size_of
from t2_plots.style import measured_on

OWN_COMPILER, TENSEAL = "T2", "TenSEAL"
TENSEAL_TYPES = ("tenseal-vector", "tenseal-tensor")


@dataclass(frozen=True)
class RivalsFigure:
    number: str
    title: str
    summary: str
    # Each has one size.
    subjects: list[Subject]
    backends: tuple[str, ...]

    def _of(self, subject: Subject, records: list[Record], backends: tuple[str, ...]) -> list[Record]:
        own = (record for record in records if record.params.backend in backends and record.params.scheme != "bgv")
        return [record for record in own if subject.shows(record) and size_of(record) == subject.sizes[0].label]

    def _on(self, records: list[Record], backends: tuple[str, ...]) -> list[Record]:
        return [record for subject in self.subjects for record in self._of(subject, records, backends)]

    def gather(self, sources: Sources) -> list[Record]:
        ours = from_suite(lambda records: self._on(records, self.backends), "quick")(sources)
        machines = {record.machine for record in ours}

        def tenseal(records: list[Record]) -> list[Record]:
            return [record for record in self._on(records, TENSEAL_TYPES) if record.machine in machines]

        return ours + from_suite(tenseal, "peers")(sources)

    def _points(self, subject: Subject, records: list[Record], with_published: bool) -> Iterator[Point]:
        levels = sorted({record.params.optimisation for record in self._on(records, self.backends)})
        ours = [measured(record, OWN_COMPILER) for record in self._of(subject, records, self.backends)]
        ran = {(point.series, point.layer) for point in ours}
        times = subject.published(self.number)
        yield from ours
        for time in times:
            if time.compiler == OWN_COMPILER:
                point = time.point(OWN_COMPILER)
                yield from (
                    not_run(point.group, point.series, level) for level in levels if (point.series, level) not in ran
                )
                yield from [point] * with_published
        for record in self._of(subject, records, TENSEAL_TYPES):
            # TenSEAL has no levels, so it is drawn as solidly as our highest.
            yield replace(measured(record, TENSEAL), layer=levels[-1])
        rivals = sorted(
            (time for time in times if time.compiler != OWN_COMPILER), key=lambda time: time.compiler != TENSEAL
        )
        yield from (time.point(time.compiler) for time in rivals)

    def build(self, records: list[Record], with_published: bool) -> Chart:
        panels = [
            Panel(
                subject.title or DOMAINS[subject.domain],
                "columns",
                list(self._points(subject, records, with_published)),
            )
            for subject in self.subjects
        ]
        times = [time for subject in self.subjects for time in subject.published(self.number)]
        others = "The other compilers were not run here."
        if self._on(records, TENSEAL_TYPES):
            others = "TenSEAL's columns are our own measurements of its two types. The rest were not run here."
        elif any(time.compiler == TENSEAL for time in times):
            others += " To add TenSEAL, run t2 peers on the same machine."
        return Chart(panels, f"{self.summary} {others} {measured_on(records)}{about_published(times)}")

    def exhibit(self) -> Exhibit:
        flags = preset_flags("full", *(subject.benchmark for subject in self.subjects))
        flags += "".join(f" --backend {backend}" for backend in self.backends)
        after = f"figure {self.number} of {DISSERTATION}"
        return Exhibit(f"figure-{self.number}", self.title, self.gather, self.build, flags, after)


def _at_largest_size(subject: Subject) -> list[Subject]:
    return [
        replace(subject, sizes=subject.sizes[-1:], domain=domain, with_cggi=False) for domain in ("integer", "float")
    ]


FIGURES = [
    RivalsFigure(
        "3.15",
        "Matrix product, beside other compilers",
        "The product of two encrypted 16 \N{MULTIPLICATION SIGN} 16 matrices.",
        _at_largest_size(MATRIX),
        ("seal", "openfhe"),
    ),
    RivalsFigure(
        "3.16",
        "Squared Euclidean distance, beside other compilers",
        "The distance between two encrypted vectors of 128 elements.",
        _at_largest_size(DISTANCE),
        ("seal", "openfhe"),
    ),
    RivalsFigure(
        "3.17",
        "Gate circuits, beside other compilers",
        "The terms of the Hardy-Weinberg test, and the checksum of four bytes. The published times use TFHE 1.0.",
        [replace(CHI_SQUARED, domain="binary", title="Chi-squared"), CRC32],
        ("tfhe",),
    ),
]
EXHIBITS = [figure.exhibit() for figure in FIGURES]

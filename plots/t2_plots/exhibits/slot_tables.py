"""The tables of two papers that fill every slot: genotype imputation, and binary arithmetic."""

from collections.abc import Callable

from t2.formats.report import Record
from t2_plots.chart import Series
from t2_plots.exhibit import Exhibit, from_suite, preset_flags
from t2_plots.exhibits import bridging
from t2_plots.published import published_table
from t2_plots.records import finished, grouped, labels_of, server_seconds
from t2_plots.style import measured_on
from t2_plots.table import Cell, Part, Table, count_cell, result_cell, time_cell

IMPUTATION, ARITHMETIC = "genotype_imputation", "binary_arithmetic"
TIMES = ["latency", "time for\neach slot"]


def _with_variants(records: list[Record], name: str) -> list[Record]:
    return [record for record in records if record.benchmark.name == name and len(labels_of(record)) > 1]


def imputation_records(records: list[Record]) -> list[Record]:
    return _with_variants(records, IMPUTATION)


def arithmetic_records(records: list[Record]) -> list[Record]:
    """Picks the table's records, without the unsupported cells: most libraries have no slots modulo 2."""
    return [record for record in _with_variants(records, ARITHMETIC) if record.status != "unsupported"]


def _parts(
    records: list[Record],
    headings: list[str],
    names: Callable[[Record], list[Cell]],
    counts: Callable[[Record], list[int]],
) -> list[Part]:
    """Returns a part for each library and -O level, whose rows end in `TIMES`."""

    def title(record: Record) -> str:
        modulus = ", modulus 2" * ("modulus 2" in labels_of(record))
        return f"{Series.of(record)}{modulus}, -O{record.params.optimisation}"

    def row(record: Record) -> list[Cell]:
        if record.status != "ok":
            return [*names(record), *[Cell()] * (len(headings) - len(names(record))), result_cell(record)]
        seconds = server_seconds(record)
        return [
            *names(record),
            *map(count_cell, counts(record)),
            time_cell(seconds),
            time_cell(seconds / record.params.slots),
        ]

    ordered = sorted(records, key=lambda record: (Series.of(record).rank(), title(record)))
    return [Part(name, headings + TIMES, list(map(row, own))) for name, own in grouped(ordered, title).items()]


def _encoding(is_bridged: bool) -> Cell:
    return Cell("bridged" if is_bridged else "bits")


def _published_imputation(row: dict[str, str]) -> list[Cell]:
    names = [_encoding(row["bridged"] == "yes"), Cell(row["ring_degree"])]
    if not row["seconds"]:
        return [*names, Cell(), Cell(), Cell("too noisy")]
    counts = int(row["sums"]) + int(row["differences"]), int(row["products"])
    return [*names, *map(count_cell, counts), time_cell(float(row["seconds"]))]


def imputation_table(records: list[Record], with_published: bool) -> Table:
    def ring(record: Record) -> str:
        return labels_of(record)[-1].removeprefix("ring ")

    headings = ["encoding", "ring\ndegree", "sums", "products"]
    parts = _parts(
        sorted(records, key=lambda record: (-int(ring(record)), record.params.encoding)),
        headings,
        lambda record: [_encoding(record.params.encoding == "bridged"), Cell(ring(record))],
        lambda record: [record.circuit.add, record.circuit.mul],
    )
    caption = (
        "One batch of a synthetic query modulo 65537, with a missing site in each slot. Sums include differences. "
        + measured_on(records)
    )
    if with_published:
        rows = list(map(_published_imputation, published_table("bridging")))
        parts.append(Part("Published: SEAL 3.3.2, 24 threads, a larger query", headings + TIMES, rows))
        caption += (
            " The published query, on a 2.4 GHz Xeon Silver 4214R, has other data and a fixed number of sites, "
            "so its times cannot be compared with ours."
        )
        runs = grouped(finished(records), lambda each: (Series.of(each), each.params.optimisation, ring(each)))
        caption += " The ratio of bits to bridged can be." * any(len(own) > 1 for own in runs.values())
    return Table(parts, caption)


def arithmetic_table(records: list[Record], with_published: bool) -> Table:
    def names(record: Record) -> list[Cell]:
        return [Cell(labels_of(record)[0]), count_cell(record.benchmark.width or 0)]

    def counts(record: Record) -> list[int]:
        params = record.params
        order = params.chain.cyclotomic_order if params.chain else 2 * params.ring_degree
        return [order, params.slots, record.circuit.depth]

    def place(record: Record) -> tuple[object, ...]:
        benchmark = record.benchmark
        return benchmark.constants["OPERATION"], not benchmark.size.startswith("ripple"), benchmark.width

    headings = ["operation", "bits", "cyclotomic\norder", "slots", "depth"]
    parts = _parts(sorted(records, key=place), headings, names, counts)
    caption = (
        "A product keeps its low bits. A division is non-restoring, and gives the remainder too. Without slots "
        f"modulo 2, a library takes the least prime that gives it slots. {measured_on(records)}"
    )
    if with_published:
        rows = []
        for row in published_table("binary-arithmetic"):
            seconds = float(row["seconds"])
            numbers = (count_cell(int(row[key])) for key in ("bits", "cyclotomic_order", "slots", "levels"))
            rows.append([Cell(row["circuit"]), *numbers, time_cell(seconds), time_cell(seconds / int(row["slots"]))])
        title = "Published: HElib, 8 threads, modulus 2, 80-bit security"
        parts.append(Part(title, [*headings[:-1], "levels", *TIMES], rows))
        caption += " The published times are from a 3.6 GHz Core i7-4790."
    return Table(parts, caption)


EXHIBITS = [
    Exhibit(
        "bridging-table-1",
        "Genotype imputation",
        from_suite(imputation_records, bridging.PRESET),
        imputation_table,
        preset_flags(bridging.PRESET, IMPUTATION),
        f"table 1 of {bridging.SOURCE}",
    ),
    Exhibit(
        "arithmetic-table-1",
        "Binary arithmetic, with one operation in every slot",
        from_suite(arithmetic_records, "arithmetic"),
        arithmetic_table,
        preset_flags("arithmetic"),
        "table 1 of the paper on full slots in HElib",
    ),
]

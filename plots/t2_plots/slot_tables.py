"""The tables of two papers that fill every slot: genotype imputation, and binary arithmetic."""

from collections.abc import Callable

from matplotlib.figure import Figure

from t2.base.wording import duration
from t2.formats.report import Record
from t2_plots.bars import Series
from t2_plots.published import published_table
from t2_plots.records import labels_of, seconds_a_slot
from t2_plots.style import failure, machine_name
from t2_plots.tables import TableRow, table_figure

IMPUTATION = "Bridging, table 1: Genotype imputation"
ARITHMETIC = "Binary arithmetic, table 1: One operation in every slot"
PUBLISHED = "published"


def _with_variants(records: list[Record], name: str) -> list[Record]:
    return [record for record in records if record.benchmark.name == name and len(labels_of(record)) > 1]


def imputation_records(records: list[Record]) -> list[Record]:
    return _with_variants(records, "genotype_imputation")


def arithmetic_records(records: list[Record]) -> list[Record]:
    """Picks the table's records, without the unsupported cells: most libraries have no slots modulo 2."""
    return [record for record in _with_variants(records, "binary_arithmetic") if record.status != "unsupported"]


def _blocks(
    records: list[Record],
    columns: list[str],
    names: Callable[[Record], list[str]],
    counts: Callable[[Record], list[str]],
) -> list[TableRow]:
    """Returns a block of table rows for each library and -O level. The last two columns are the times."""

    def block(record: Record) -> tuple[tuple[object, ...], str]:
        params, series = record.params, Series.of(record)
        modulus = ", modulus 2" * ("modulus 2" in labels_of(record))
        return series.rank(), f"{series}{modulus}, -O{params.optimisation}, 128-bit security"

    rows = []
    for key in sorted(set(map(block, records))):
        rows.append(TableRow([key[1], *columns]))
        for record in (record for record in records if block(record) == key):
            if record.status == "ok":
                times = [duration(record.seconds["eval"]), duration(seconds_a_slot(record))]
                cells = [*names(record), *counts(record), *times]
            else:
                cells = [*names(record), *[""] * (len(columns) - len(names(record))), failure(record)]
            rows.append(TableRow(cells, record.params.backend))
    return rows


def imputation_table(records: list[Record], with_published: bool) -> Figure:
    def ring(record: Record) -> int:
        return int(labels_of(record)[-1].removeprefix("ring "))

    own = sorted(imputation_records(records), key=lambda record: (-ring(record), record.params.encoding))
    columns = ["ring degree", "sums", "products", "time", "for each slot"]
    rows = _blocks(
        own,
        columns,
        lambda record: ["bridged" if record.params.encoding == "bridged" else "bits", str(ring(record))],
        lambda record: [f"{record.circuit.add:,}", f"{record.circuit.mul:,}"],
    )
    if with_published:
        rows.append(TableRow(["Published: SEAL 3.3.2, 24 threads, a larger query", *columns]))
        for row in published_table("bridging"):
            cells = ["", "", "", "too noisy"]
            if row["seconds"]:
                sums = int(row["sums"]) + int(row["differences"])
                cells = [f"{sums:,}", f"{int(row['products']):,}", duration(float(row["seconds"])), ""]
            rows.append(
                TableRow(["bridged" if row["bridged"] == "yes" else "bits", row["ring_degree"], *cells], PUBLISHED)
            )
    caption = (
        f"Measured on {machine_name(own)}, modulo 65537. Sums include differences. Ours is one batch of a synthetic "
        "query, with a missing site in each slot. The published query, on a 2.4 GHz Xeon Silver 4214R, has other data "
        "and a fixed number of sites, so compare its ratios and not its times."
    )
    return table_figure(IMPUTATION, caption, rows, [3.8, 1.0, 0.9, 0.9, 0.9, 2.2])


def arithmetic_table(records: list[Record], with_published: bool) -> Figure:
    def names(record: Record) -> list[str]:
        return [labels_of(record)[0], str(record.benchmark.width)]

    def counts(record: Record) -> list[str]:
        params = record.params
        order = params.chain.cyclotomic_order if params.chain else 2 * params.ring_degree
        return [str(order), f"{params.slots:,}", str(record.circuit.depth)]

    def place(record: Record) -> tuple[object, ...]:
        benchmark = record.benchmark
        return benchmark.constants["OPERATION"], not benchmark.size.startswith("ripple"), benchmark.width

    own = sorted(arithmetic_records(records), key=place)
    columns = ["bits", "order m", "slots", "depth", "latency", "for each slot"]
    rows = _blocks(own, columns, names, counts)
    if with_published:
        heading = "Published: HElib, 8 threads, modulus 2, 80-bit security"
        rows.append(TableRow([heading, *(column.replace("depth", "levels") for column in columns)]))
        for row in published_table("binary-arithmetic"):
            seconds = float(row["seconds"])
            cells = [row[key] for key in ("circuit", "bits", "cyclotomic_order", "slots", "levels")]
            rows.append(TableRow([*cells, duration(seconds), duration(seconds / int(row["slots"]))], PUBLISHED))
    caption = (
        f"Measured on {machine_name(own)}; the published times are from a 3.6 GHz Core i7-4790. A product keeps its "
        "low bits. A division is non-restoring, and gives the remainder too. Without slots modulo 2, a library "
        "takes the least prime that gives it slots."
    )
    return table_figure(ARITHMETIC, caption, rows, [4.6, 0.5, 0.8, 0.7, 0.6, 0.8, 2.2])

"""Table 3.1: the latency, depth and noise of single operations, and the size of a value."""

from t2.base.wording import byte_count, duration
from t2.formats.report import Record
from t2_plots.chart import Series
from t2_plots.exhibit import DISSERTATION, Exhibit, from_suite, preset_flags
from t2_plots.records import grouped, size_of
from t2_plots.style import measured_on
from t2_plots.table import Cell, Part, Table, result_cell

BENCHMARKS = ("core_arithmetic", "core_comparisons")
OPERATIONS = ("sum", "product", "equality", "less than", "rotation")
ENCODINGS = {
    "bin": "Words of 8 bits",
    "lut": "Words of 8 bits, by look-up tables",
    "int": "Integers, ring degree 16384",
    "fp": "Reals, ring degree 16384",
}
NO_RECORD = "\N{EN DASH}"
GUIDE = (
    "The server's time for one operation on fresh ciphertexts, each under the smallest parameters that fit it. "
    "In brackets is what the operation uses up: its depth in products, and in BFV and BGV its bits of noise budget; "
    "or in CGGI its bootstraps. -O0 is the paper's functional unit, and -O2 also uses the operands' ranges: up to 15, "
    "but all 8 bits when words are compared. Rotation moves lanes, which CGGI merely relabels. The size is that of one "
    "fresh value under the product's parameters. A cell with a dash was not run, or does not exist in that encoding."
)


def own_records(records: list[Record]) -> list[Record]:
    return [record for record in records if record.benchmark.name in BENCHMARKS and record.params.encoding in ENCODINGS]


def _result(record: Record | None) -> Cell:
    if record is None or record.status != "ok":
        return result_cell(record) if record else Cell(NO_RECORD)
    circuit, seconds = record.circuit, record.seconds["eval"]
    used = {"bootstraps": circuit.bootstrap} if record.params.scheme == "cggi" else {"depth": circuit.depth}
    if record.fresh_noise_budget and isinstance(record.noise_budget, int | float):
        used["bits of noise"] = round(record.fresh_noise_budget - record.noise_budget)
    return Cell(f"{duration(seconds)} ({', '.join(map(str, used.values()))})", {"seconds": seconds, **used})


def _size(product: Record | None) -> Cell:
    if product is None or product.status != "ok":
        return Cell(NO_RECORD)
    size = product.bytes["inputs"] / product.circuit.input_ciphertexts * (product.benchmark.width or 1)
    return Cell(byte_count(size), {"bytes": size})


def _rows(records: list[Record]) -> list[list[Cell]]:
    ordered = sorted(records, key=lambda record: (Series.of(record).rank(), record.params.optimisation))
    rows = []
    for (series, level), own in grouped(ordered, lambda each: (Series.of(each), each.params.optimisation)).items():
        by_name = {size_of(record): record for record in own}
        results = (_result(by_name.get(operation)) for operation in OPERATIONS)
        rows.append([Cell(f"{series}, -O{level}"), *results, _size(by_name.get("product"))])
    return rows


def build(records: list[Record], _with_published: bool) -> Table:
    by_encoding = grouped(records, lambda record: record.params.encoding)
    headings = ["library", *OPERATIONS, "size"]
    parts = [
        Part(title, headings, _rows(by_encoding[name])) for name, title in ENCODINGS.items() if name in by_encoding
    ]
    return Table(parts, f"{GUIDE} {measured_on(records)}")


EXHIBITS = [
    Exhibit(
        "table-3.1",
        "Core operations",
        from_suite(own_records, "quick"),
        build,
        preset_flags("full", *BENCHMARKS),
        f"table 3.1 of {DISSERTATION}",
    )
]

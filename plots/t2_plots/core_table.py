"""Table 3.1: the latency, depth and noise of single operations, and the size of a value."""

from matplotlib.figure import Figure

from t2.base.wording import byte_count, duration
from t2.formats.report import Record
from t2_plots.bars import Series
from t2_plots.records import size_of
from t2_plots.style import failure, machine_name
from t2_plots.tables import TableRow, table_figure

BENCHMARKS = ("core_arithmetic", "core_comparisons")
OPERATIONS = ("sum", "product", "equality", "less than", "rotation")
ENCODINGS = {
    "bin": "8-bit words",
    "lut": "8-bit words, by tables",
    "int": "Integers, ring 16384",
    "fp": "Reals, ring 16384",
}
COLUMN_INCHES = [1.6, *[2.6] * len(OPERATIONS), 0.9]
GUIDE = (
    "Each cell has the server's time for one operation on fresh ciphertexts, at 128-bit security, and what it uses up: "
    "the depth in products, and the bits of noise budget in BFV and BGV; or the bootstraps in CGGI. Each operation has "
    "the smallest parameters that fit it. -O0 is the paper's functional unit, and higher levels also use the operands' "
    "ranges: 0..15, but all 8 bits when words are compared. Rotation moves lanes, which CGGI merely relabels. "
    "The size is that of one fresh value under the product's parameters."
)


def own_records(records: list[Record]) -> list[Record]:
    return [record for record in records if record.benchmark.name in BENCHMARKS]


def _result(record: Record) -> str:
    if record.status != "ok":
        return failure(record).removeprefix("skipped, ")
    circuit = record.circuit
    if record.params.scheme == "cggi":
        return f"{duration(record.seconds['eval'])}, {circuit.bootstrap} bootstraps"
    text = f"{duration(record.seconds['eval'])}, depth {circuit.depth}"
    if record.fresh_noise_budget and isinstance(record.noise_budget, int | float):
        text += f", {record.fresh_noise_budget - record.noise_budget:z.0f} bits"
    return text


def _row(encoding: str, series: Series, records: list[Record]) -> list[str]:
    own = sorted((r for r in records if Series.of(r) == series), key=lambda record: record.params.optimisation)
    cells = [
        "\n".join(f"-O{r.params.optimisation}: {_result(r)}" for r in own if size_of(r) == operation)
        or ("not in this encoding" if encoding == "fp" and operation in ("equality", "less than") else failure(None))
        for operation in OPERATIONS
    ]
    product = next((record for record in own if size_of(record) == "product" and record.status == "ok"), None)
    if product is None:
        return [str(series), *cells, failure(None)]
    ciphertext = product.bytes["inputs"] / product.circuit.input_ciphertexts
    return [str(series), *cells, byte_count(ciphertext * (product.benchmark.width or 1))]


def core_table(records: list[Record]) -> Figure:
    records = own_records(records)
    rows = []
    for encoding, title in ENCODINGS.items():
        if block := [record for record in records if record.params.encoding == encoding]:
            rows.append(TableRow([title, *OPERATIONS, "size"]))
            for series in sorted(set(map(Series.of, block)), key=Series.rank):
                rows.append(TableRow(_row(encoding, series, block), series.backend))
    caption = f"Measured on {machine_name(records)}. {GUIDE}"
    return table_figure("Table 3.1: Core operations", caption, rows, COLUMN_INCHES)

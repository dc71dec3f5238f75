"""Prints the ratios of docs/results.md as they stand there, from the committed records."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from t2.formats.report import Record
from t2.formats.results import is_unstable, read_folder, read_results
from t2_plots.exhibits import speedups
from t2_plots.records import Sources, grouped, labels_of, server_seconds, size_of
from t2_plots.style import LIBRARIES, gain_text

RESULTS = Path(__file__).parents[1] / "results"
# These folders' records were predicted with prices that were scaled to their machine.
SCALED = ("", "quick", "heir", "peers", "radix", "functions", "dissertation", "bridging")
COLUMNS = {"ok": "ok", "infeasible": "refused", "unsupported": "refused", "timeout": "over", "out_of_memory": "over"}


def row(subject: str, gains: Iterable[float]) -> str:
    ordered = sorted(gains)
    shown = (statistics.geometric_mean(ordered), ordered[0], ordered[-1])
    return f"| {subject} | {len(ordered)} | {' | '.join(map(gain_text, shown))} |"


def finished(records: Iterable[Record], **params: Any) -> list[Record]:
    return [record for record in records if record.status == "ok" and params.items() <= asdict(record.params).items()]


def size(record: Record) -> Hashable:
    return record.benchmark.name, record.benchmark.size


def gains(
    slow: list[Record],
    fast: list[Record],
    key: Callable[[Record], Hashable] = size,
    cost: Callable[[Record], float] = server_seconds,
) -> list[float]:
    """Returns each slow record's cost over that of the best fast record with the same key, if there is one."""
    rivals = grouped(fast, key)
    return [cost(record) / min(map(cost, rivals[key(record)])) for record in slow if key(record) in rivals]


def capped(pairs: list[speedups.Pair]) -> list[float]:
    """Returns each pair's gain, capped. A pair whose -O2 failed counts as no gain."""
    return [min(pair.gain or 1, speedups.LARGEST_RATIO) for pair in pairs]


def rings(records: list[Record]) -> Iterator[str]:
    headline: list[speedups.Pair] = []
    for series, pairs in speedups.pairs(records).items():
        for encoding in ("int", "fp", "bin"):
            own = [pair for pair in pairs if pair.baseline.params.encoding == encoding]
            if own and series.backend != "tfhe":
                yield row(f"{series}, `{encoding}`", capped(own))
            if series.backend in ("seal", "lattigo") and encoding != "bin":
                headline += [pair for pair in own if pair.baseline.params.scheme != "bgv"]
    yield row("**SEAL and Lattigo, `int` in BFV and `fp`**", capped(headline))
    whole_runs = (speedups.end_to_end(pair.baseline) / speedups.end_to_end(pair.optimised) for pair in headline)
    yield row("… in those, end to end", whole_runs)


def predictions(records: list[Record]) -> Iterator[str]:
    def share(subject: str, own: list[Record]) -> str:
        close = sum(0.5 <= each.seconds["eval"] / (each.circuit.predicted_seconds or math.inf) <= 2 for each in own)
        return f"| {subject} | {len(own):,} | {close / len(own):.0%} |"

    timed = [record for record in finished(records, threads=1) if record.params.backend in LIBRARIES]
    for backend, look in LIBRARIES.items():
        yield share(look.name, finished(timed, backend=backend))
    yield share("**All**", timed)


def outcomes() -> Iterator[str]:
    """Counts each file's cells by how they ended. A wrong answer or an error has no column, and so stops the script."""
    for path in sorted(RESULTS.rglob("*.jsonl")):
        name, records = path.relative_to(RESULTS), read_results(path)[""]
        counts = Counter(COLUMNS[record.status] for record in records)
        unstable = sum(map(is_unstable, finished(records)))
        yield f"| [{name}](../results/{name}) | {counts['ok']} | {counts['refused']} | {counts['over']} | {unstable} |"


def cggi(records: list[Record]) -> Iterator[str]:
    own = finished(records, backend="tfhe")
    baselines = [record for record in finished(own, optimisation=0, encoding="bin") if record.circuit.bootstrap]
    for encoding in ("bin", "lut"):
        yield row(f"`{encoding} -O2`", gains(baselines, finished(own, optimisation=2, encoding=encoding)))
    others = [record for record in baselines if record.benchmark.name != "fibonacci"]
    yield row("**… without Fibonacci**", gains(others, finished(own, optimisation=2, encoding="lut")))


def circuits(records: list[Record]) -> Iterator[str]:
    baselines = finished(records, optimisation=0, encoding="bin")
    tables = finished(records, optimisation=2, encoding="lut")
    yield row("Bootstraps of `lut -O2`", gains(baselines, tables, cost=lambda record: record.circuit.bootstrap))
    yield row("Time of `lut -O2`", gains(baselines, tables))


def threads(records: list[Record]) -> Iterator[str]:
    one, two = (finished(records, threads=count) for count in (1, 2))
    yield row("Two threads over one, on wide circuits", gains(one, two, lambda record: (size(record), record.run)))


def bridges(records: list[Record]) -> Iterator[str]:
    def key(record: Record) -> Hashable:
        benchmark = record.benchmark
        unlabelled = size_of(record).removesuffix(", by hand")
        return benchmark.name, unlabelled, benchmark.width, record.params.optimisation

    batched = [record for record in records if "batched" in labels_of(record)]
    bridged = finished(batched, encoding="bridged")
    automatic = [record for record in bridged if "by hand" not in labels_of(record)]
    by_hand = [record for record in bridged if "by hand" in labels_of(record)]
    yield row("Automatic bridges over `bin`", gains(finished(batched, encoding="bin"), automatic, key))
    yield row("Types chosen by hand over automatic bridges", gains(automatic, by_hand, key))


def radix(records: list[Record]) -> Iterator[str]:
    peer = [
        record
        for record in finished(records, backend="tfhe-rs-integer")
        if labels_of(record)[0] in ("sum", "product", "comparison") and record.benchmark.width in (8, 16, 32)
    ]
    for encoding in ("lut", "radix"):
        yield row(
            f"`{encoding}` over TFHE-rs's own integers",
            gains(peer, finished(records, backend="tfhe", encoding=encoding)),
        )


if __name__ == "__main__":
    folders = Sources(RESULTS).latest
    matrix = folders[""]
    for lines in (
        rings(matrix),
        predictions([record for name in SCALED for record in folders[name]]),
        cggi(matrix),
        threads(read_folder(RESULTS / "threads")),
        circuits(folders["dissertation"]),
        bridges(folders["bridging"]),
        radix(folders["radix"]),
        outcomes(),
    ):
        print(*lines, sep="\n", end="\n\n")

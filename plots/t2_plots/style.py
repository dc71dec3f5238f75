"""The names, colours, markers and wording that all figures share."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from t2.formats.report import Record
from t2.formats.results import TFHE_PEER, machine_of
from t2_plots.records import Item, grouped


@dataclass(frozen=True)
class Look:
    name: str
    colour: str
    marker: str


# The colours are at least 12 apart in CIE lightness, so that they also differ in grey.
LIBRARIES = {
    "seal": Look("SEAL", "#0B5CAD", "o"),
    "openfhe": Look("OpenFHE", "#3FB290", "s"),
    "lattigo": Look("Lattigo", "#F4C248", "^"),
    "helib": Look("HElib", "#CB5483", "v"),
    "tfhe": Look("TFHE-rs", "#6B2408", "P"),
}
GREY = "#8C8C8C"
PEERS = {
    "tenseal-vector": Look("TenSEAL's vectors", GREY, "h"),
    "tenseal-tensor": Look("TenSEAL's tensors", GREY, "p"),
    TFHE_PEER: Look("TFHE-rs's own integers", GREY, "*"),
}
ENCODINGS = {
    "int": "integers",
    "fp": "reals",
    "bin": "bits",
    "lut": "look-up tables",
    "bridged": "bits bridged to integers",
    "radix": "digits",
}
ON_CGGI = "Words on CGGI"
LEVELS = {0: "-O0, one operator at a time", 1: "-O1, optimised", 2: "-O2, fully optimised"}
FAILURES = {
    "wrong": "WRONG RESULT",
    "error": "failed",
    "unsupported": "not supported",
    "infeasible": "too deep",
    "timeout": "over the time limit",
    "out_of_memory": "over the memory limit",
}
NOT_RUN = "not run"
# A size's label names a cell in stored records, so the terse ones are reworded here and not in their manifests.
PLAIN_SIZES = {
    r"(\d+) features to \d+": r"\1 features",
    r"batch of 1\b": "1 sample",
    r"batch of (\d+)": r"\1 samples",
    r"(entries|counts) to (\d+)": r"\1 up to \2",
    r"^(\d+) to (\d+)": r"\1 inputs, \2 outputs",
    r"^to (\d+)": r"primes up to \1",
    r"^first (\d+)": r"one of \1 terms",
    r"(\d) x (\d)": "\\1 \N{MULTIPLICATION SIGN} \\2",
}


def look_of(backend: str) -> Look:
    return (LIBRARIES | PEERS).get(backend, Look(backend, GREY, "X"))


def by_kind(items: Iterable[Item], record_of: Callable[[Item], Record]) -> dict[str, list[Item]]:
    """Groups items under a title for their encoding, in the usual order. All words on CGGI are one kind."""
    titles = {encoding: f"{name.capitalize()} ({encoding})" for encoding, name in ENCODINGS.items()}

    def kind(item: Item) -> str:
        params = record_of(item).params
        return ON_CGGI if params.scheme == "cggi" else titles.get(params.encoding, params.encoding)

    kinds = grouped(items, kind)
    return {title: kinds[title] for title in (*titles.values(), ON_CGGI, *kinds) if title in kinds}


def plain_size(record: Record, label: str) -> str:
    for terse, plain in {} if record.benchmark.own else PLAIN_SIZES.items():
        label = re.sub(terse, plain, label)
    return label


def gain_text(gain: float) -> str:
    return f"{gain:,.0f}x" if gain >= 10 else f"{gain:.2g}x"


def failure(record: Record | None) -> str:
    if record is None:
        return NOT_RUN
    if "impractical" in record.reason:
        return "refused as impractical"
    if limit := re.search(r"limit (?:of|is) (\S+ s)$", record.reason):
        return f"over {limit[1]}"
    return FAILURES[record.status]


def machine_names(records: Iterable[Record]) -> list[str]:
    """Describes each kind of machine. Records from a cluster may come from several machines of one kind."""
    names = []
    for name, own in grouped(records, machine_of).items():
        hosts = {record.host for record in own}
        names.append(f"{len(hosts)} machines, each " * (len(hosts) > 1) + name)
    return names


def measured_on(records: list[Record]) -> str:
    """Returns what every caption says about how its times were measured."""
    bits = " or ".join(sorted({str(record.params.security_bits or 128) for record in records}))
    threads = "one thread" + " unless marked" * any(record.params.threads > 1 for record in records)
    machines = "; and on ".join(machine_names(records))
    skips = " A run that was predicted to pass a limit was not started." * any(record.skipped for record in records)
    return f"Measured on {machines}, at {bits}-bit security and on {threads}.{skips}"

"""Tables 3.2 and 4.3 of the dissertation, for the libraries that T2 runs today. They need no records."""

from t2.formats.report import Record
from t2.toolchain.catalogue import Backend, libraries
from t2_plots.exhibit import DISSERTATION, Exhibit
from t2_plots.published import published_table
from t2_plots.table import NOTHING_MEASURED, Cell, Part, Table

# The version, and then the table's four criteria, from each library's own documentation.
PARAMETERS = {
    "helib": ("2.3.0", "total bits", "automatic", "any, by its own estimate", "any; CKKS powers of two"),
    "lattigo": ("6.2.0", "each prime", "by hand", "left to the user", "powers of two"),
    "openfhe": ("1.4.2", "first and scaling primes", "automatic", "128, 192 or 256 bits", "powers of two"),
    "seal": ("4.1.2", "each prime", "by hand", "128, 192 or 256 bits", "powers of two"),
    "tfhe": ("1.8.2", "no chain", "automatic", "named sets of 128 bits", "powers of two"),
}
TYPES = {"int": "Int", "bin": "Bin", "fp": "FP"}


def _cells(*texts: str) -> list[Cell]:
    return list(map(Cell, texts))


def table_3_2(_records: list[Record], _with_published: bool) -> Table:
    headings = ["library", "version", "control of the\nmodulus chain", "upkeep of\nciphertexts", "security"]
    rows = [_cells(each.title, *PARAMETERS[each.name]) for each in libraries() if each.name in PARAMETERS]
    caption = (
        "Upkeep is relinearising and switching moduli, and in CGGI bootstrapping. The ring schemes bootstrap only when "
        "asked. OpenFHE succeeds PALISADE, and TFHE-rs the TFHE library. T2 itself derives the parameters and places "
        f"the upkeep for each. {NOTHING_MEASURED}"
    )
    return Table([Part("Each library's own interface", [*headings, "cyclotomic\norders"], rows)], caption)


def _abilities(backend: Backend) -> list[Cell]:
    schemes = backend.capabilities["schemes"]
    slow = [name.upper() for name, own in schemes.items() if "bootstrapping" in own]
    bootstraps = ["CGGI, fast"] * ("cggi" in schemes) + [f"{name}, slow" for name in slow]
    return _cells(
        backend.title,
        ", ".join(name for encoding, name in TYPES.items() if encoding in backend.encodings),
        "constant",
        "; ".join(bootstraps) or "none",
        "any" if bootstraps else "bounded",
        "yes" if "gpu" in backend.devices else "no",
    )


def table_4_3(_records: list[Record], with_published: bool) -> Table:
    headings = ["", "types", "memory access", "bootstrap", "depth", "GPU"]
    parts = [Part("T2 on each library", headings, list(map(_abilities, libraries())))]
    caption = (
        "On every library T2 mixes public and encrypted values, needs no help from the client while it runs, and is "
        "semantically secure. A new program needs compiling, but the library's runner does not. Memory access is at a "
        "public address; an encrypted index reads the whole array. "
    )
    if with_published:
        rows = [_cells(row["framework"], row["types"], row["memory_access"]) for row in published_table("frameworks")]
        parts.append(Part("Other frameworks, as published", headings, rows))
        caption += "Of the published table, only the columns that it gives in words are repeated. "
    return Table(parts, caption + NOTHING_MEASURED)


EXHIBITS = [
    Exhibit(f"table-{number}", title, lambda _: [], build, "", f"table {number} of {DISSERTATION}")
    for number, title, build in (
        ("3.2", "Parameters in each library", table_3_2),
        ("4.3", "What each library can run", table_4_3),
    )
]

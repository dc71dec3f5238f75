"""What `t2 explain` prints."""

from pathlib import Path

from msgspec import UNSET
from tabulate import tabulate

from t2.base.wording import ESTIMATED, counted, duration
from t2.formats.report import Approximation, Bridge, CircuitSummary, CostlyLine, Layout, Params

LONGEST_QUOTATION = 80
BRIDGES = {
    "input": ("input", "encrypted as one residue"),
    "to_residue": ("word", "from bits to a residue"),
    "selection": ("bit", "choosing between residues"),
    "to_bits": ("residue", "back to bits"),
    "output": ("result", "reduced to a word by the client"),
}


def _modulus(params: Params) -> str:
    if params.chain:
        return f"at most {params.log_qp}, in primes that the library picks"
    if look_up := params.look_up:
        counts = len(params.primes or []), len(look_up.primes), len(look_up.special_primes)
        return "{}: {} primes for digits, {} for look-ups, and {} for key switching".format(params.log_qp, *counts)
    if len(params.primes or []) == 1 and not params.special_prime:
        return str(params.log_qp)
    primes = " + ".join(str(prime.bit_length()) for prime in params.primes or [])
    several = f"{len(params.more_special_primes) + 1} x " * bool(params.more_special_primes)
    special = f", and {several}{params.special_prime.bit_length()} for key switching" if params.special_prime else ""
    return f"{params.log_qp}: {primes}{special}" + "; the rest is the bootstrap's" * bool(params.bootstrap_slots)


def _plaintext_row(params: Params) -> tuple[str, object]:
    if not (primes := params.plain_moduli):
        return "plaintext modulus", params.plain_modulus or "none"
    sizes = f"{counted(len(primes), 'prime')} of {max(primes).bit_length()} bits"
    return "residues", f"{sizes}, each with its own keys and circuit; the client joins them, and the counts are totals"


def _layout_rows(layout: Layout) -> list[tuple[str, object]]:
    period = layout.period
    rows: list[tuple[str, object]] = [("layout", layout.kind + f", repeating every {period:,} slots" * (period > 1))]
    for used in layout.inputs:
        places = f"{counted(used.slots, 'slot')} of " * (used.slots > used.ciphertexts)
        rows.append(("", f"{used.name}: {places}{counted(used.ciphertexts, 'ciphertext')}"))
    for position, array in enumerate(layout.arrays or []):
        rows.append(("" if position else "arrays", f"{array.name or f'line {array.line}'}: {array.picture}"))
    if layout.unrolled_because:
        rows.append(("arrays", f"unrolled, since {layout.unrolled_because}"))
    return rows


def _untried_rows(layouts: list[str]) -> list[tuple[str, object]]:
    return [("not tried", f"{'; '.join(layouts)} (--limit search=N allows a longer search)")] if layouts else []


def _bridge_rows(bridges: list[Bridge]) -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = []
    for bridge in bridges:
        noun, way = BRIDGES[bridge.kind]
        rows.append(("" if rows else "bridges", f"line {bridge.line}: {counted(bridge.count, noun)} {way}"))
    return rows or [("bridges", "none: every value stays in bits")]


def _approximation_rows(approximations: list[Approximation]) -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = []
    for each in approximations:
        low, high = each.domain
        gap = f" with a gap of {each.gap:.3g}" if each.gap else ""
        cost = (
            f"degree {' then '.join(map(str, each.degrees))}, depth {each.depth}, {counted(each.products, 'product')}"
        )
        text = f"line {each.line}: {each.function} on {low:.4g}..{high:.4g}{gap}; {cost}, error {each.error:.2g}"
        rows.append(("" if rows else "approximations", text))
    return rows


def _line_rows(costliest: list[CostlyLine], program: Path | None) -> list[tuple[str, object]]:
    lines = program.read_text(encoding="utf-8-sig", errors="replace").split("\n") if program else []
    rows: list[tuple[str, object]] = []
    for entry in costliest:
        # A program that came through a pipe cannot be read again.
        words = " ".join((entry.text or "".join(lines[entry.line - 1 : entry.line])).split())
        text = "".join(filter(str.isprintable, words))[:LONGEST_QUOTATION]
        rows.append(("" if rows else "costliest lines", f"{entry.share:.0%} at line {entry.line}: {text}"))
    return rows


def explanation(
    params: Params, circuit: CircuitSummary, program: Path | None, hint: str | None = None, table_format: str = "plain"
) -> str:
    rows: list[tuple[str, object]] = [
        ("backend", params.backend),
        ("encoding", f"{params.encoding} under {params.scheme.upper()}, at -O{params.optimisation}"),
        ("security", f"{params.security_bits} bits" if params.security_bits else "none"),
        (
            "chance of failure",
            f"not bounded: {ESTIMATED}" if params.estimated else f"at most 2^{params.log2_failure:g}",
        ),
    ]
    if params.parameter_set:
        rows += [("parameter set", params.parameter_set), ("values in a table", params.table_values)]
    else:
        kind = ", conjugate-invariant" * (params.scheme == "ckks" and params.slots == params.ring_degree)
        rows += [
            ("ring degree", f"{params.ring_degree}, with {params.slots} slot{'s' * (params.slots > 1)}{kind}"),
            ("log2(QP)", _modulus(params)),
            _plaintext_row(params),
            ("rotation keys", len(params.rotation_keys or [])),
        ]
    counts = {
        "products": circuit.mul,
        "plaintext products": circuit.mul_plain,
        "additions": circuit.add,
        "relinearisations": circuit.relin,
        "rescalings": circuit.rescale,
        "rotations": circuit.rotate,
        "bootstraps": circuit.bootstrap,
        "tables": circuit.tables,
    }
    rows += [
        ("depth", circuit.depth),
        *((label, count) for label, count in counts.items() if count),
        ("ciphertexts", f"{circuit.input_ciphertexts} in, {circuit.output_ciphertexts} out"),
        *_layout_rows(circuit.layout),
        *_untried_rows(circuit.untried_layouts or []),
        *([] if circuit.bridges is UNSET else _bridge_rows(circuit.bridges)),
        *_approximation_rows(circuit.approximations or []),
        *_line_rows(circuit.costliest_lines, program),
        ("predicted cost", f"{circuit.predicted_cost:,.0f} {circuit.cost_unit}"),
    ]
    if circuit.predicted_seconds is not None:
        unit = "GPU" if params.device == "gpu" else "thread"
        rows.append(("predicted time", f"{duration(circuit.predicted_seconds)} on one {unit}"))
    if hint:
        rows.append(("", hint))
    rows.append(("circuit hash", circuit.hash))
    return tabulate(rows, tablefmt=table_format, disable_numparse=True)

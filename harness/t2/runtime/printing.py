"""What `t2 run` and `t2 explain` print."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

from t2.runtime.checking import Record
from t2.runtime.slots import Number
from t2_plots.style import duration

DEFAULT_DIGITS = 6
LONGEST_QUOTATION = 80
BRIDGES = {
    "input": ("input", "encrypted as one residue"),
    "to_residue": ("word", "from bits to a residue"),
    "selection": ("bit", "choosing between residues"),
    "to_bits": ("residue", "back to bits"),
    "output": ("result", "reduced to a word by the client"),
}


@dataclass(frozen=True)
class NumberFormat:
    bits: bool = False
    digits: int | None = None

    def show(self, value: Number, event: dict[str, Any]) -> str:
        if isinstance(value, float):
            if self.digits is None and "public" in event:
                return repr(value)
            return f"{value:z.{DEFAULT_DIGITS if self.digits is None else self.digits}f}"
        width = event.get("width")
        return f"{value % (1 << width):0{width}b}" if self.bits and width else str(value)


def timer_line(seconds: float) -> str:
    return f"Time: {int(seconds * 1000)}ms"


def output_lines(
    events: list[dict[str, Any]], printed: list[list[Number]], timed: list[float], number_format: NumberFormat
) -> Iterator[str]:
    outputs, timers = iter(printed), iter(timed)
    for event in events:
        if "time" in event:
            yield timer_line(next(timers))
            continue
        values = " ".join(number_format.show(value, event) for value in next(outputs))
        yield values if "public" in event else f"dec({event['text']}) = {values}{' ' if event['batched'] else ''}"


def summary(record: Record) -> str:
    params, seconds = record["params"], record["seconds"]
    text = (
        f"{params['backend']}, {params['encoding']} under {params['scheme'].upper()}: "
        f"keys {duration(seconds['keygen'])}, eval {duration(seconds['eval'])}; matches the reference interpreter"
    )
    if params["encoding"] == "fp":
        text += f" to within {record['max_error']:.2g}"
    if count := record.get("unprepared_constants"):
        text += f"\nt2: note: {unprepared_constants(count)}"
    return text


def unprepared_constants(count: int) -> str:
    return (
        f"the evaluation's time includes encoding a constant {_counted(count, 'time')}, "
        "since the constants did not all fit in the 1 GiB that is encoded ahead"
    )


def _modulus(params: dict[str, Any]) -> str:
    if "chain" in params:
        return f"at most {params['log_qp']}, in primes that the library picks"
    if look_up := params.get("look_up"):
        counts = len(params["primes"]), len(look_up["primes"]), len(look_up["special_primes"])
        return "{}: {} primes for digits, {} for look-ups, and {} for key switching".format(params["log_qp"], *counts)
    primes = " + ".join(str(prime.bit_length()) for prime in params["primes"])
    special = f", and {params['special_prime'].bit_length()} for key switching" if params["special_prime"] else ""
    return f"{params['log_qp']}: {primes}{special}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _layout_rows(layout: dict[str, Any]) -> list[tuple[str, object]]:
    period = layout["period"]
    rows: list[tuple[str, object]] = [("layout", layout["kind"] + f", repeating every {period:,} slots" * (period > 1))]
    for used in layout["inputs"]:
        places = f"{_counted(used['slots'], 'slot')} of " * (used["slots"] > used["ciphertexts"])
        rows.append(("", f"{used['name']}: {places}{_counted(used['ciphertexts'], 'ciphertext')}"))
    return rows


def _untried_rows(layouts: list[str]) -> list[tuple[str, object]]:
    return [("not tried", f"{'; '.join(layouts)} (--limit search=N allows a longer search)")] if layouts else []


def _bridge_rows(bridges: list[dict[str, Any]]) -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = []
    for bridge in bridges:
        noun, way = BRIDGES[bridge["kind"]]
        rows.append(("" if rows else "bridges", f"line {bridge['line']}: {_counted(bridge['count'], noun)} {way}"))
    return rows or [("bridges", "none: every value stays in bits")]


def _line_rows(costliest: list[dict[str, Any]], program: Path) -> list[tuple[str, object]]:
    lines = program.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    rows: list[tuple[str, object]] = []
    for entry in costliest:
        # A program that came through a pipe cannot be read again.
        words = " ".join("".join(lines[entry["line"] - 1 : entry["line"]]).split())
        text = "".join(filter(str.isprintable, words))[:LONGEST_QUOTATION]
        rows.append(("" if rows else "costliest lines", f"{entry['share']:.0%} at line {entry['line']}: {text}"))
    return rows


def explanation(params: dict[str, Any], circuit: dict[str, Any], program: Path) -> str:
    rows: list[tuple[str, object]] = [
        ("backend", params["backend"]),
        ("encoding", f"{params['encoding']} under {params['scheme'].upper()}, at -O{params['optimisation']}"),
        ("security", f"{params['security_bits']} bits" if params["security_bits"] else "none"),
        ("chance of failure", f"at most 2^{params['log2_failure']:g}"),
    ]
    if "parameter_set" in params:
        rows += [("parameter set", params["parameter_set"]), ("values in a table", params["table_values"])]
    else:
        rows += [
            ("ring degree", f"{params['ring_degree']}, with {params['slots']} slot{'s' * (params['slots'] > 1)}"),
            ("log2(QP)", _modulus(params)),
            ("plaintext modulus", params["plain_modulus"] or "none"),
            ("rotation keys", len(params["rotation_keys"])),
        ]
    counts = {
        "products": "mul",
        "plaintext products": "mul_plain",
        "additions": "add",
        "relinearisations": "relin",
        "rescalings": "rescale",
        "rotations": "rotate",
        "bootstraps": "bootstrap",
        "tables": "tables",
    }
    rows += [
        ("depth", circuit["depth"]),
        *((label, circuit[key]) for label, key in counts.items() if circuit.get(key)),
        ("ciphertexts", f"{circuit['input_ciphertexts']} in, {circuit['output_ciphertexts']} out"),
        *_layout_rows(circuit["layout"]),
        *_untried_rows(circuit.get("untried_layouts", [])),
        *(_bridge_rows(circuit["bridges"]) if "bridges" in circuit else []),
        *_line_rows(circuit["costliest_lines"], program),
        ("predicted cost", f"{circuit['predicted_cost']:,.0f} {circuit['cost_unit']}"),
    ]
    if circuit["predicted_seconds"] is not None:
        unit = "GPU" if params["device"] == "gpu" else "thread"
        rows.append(("predicted time", f"{duration(circuit['predicted_seconds'])} on one {unit}"))
    rows.append(("circuit hash", circuit["hash"]))
    return tabulate(rows, tablefmt="plain", disable_numparse=True)

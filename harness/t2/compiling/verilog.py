"""Turns a Verilog design into the netlist that t2c reads, which docs/formats.md describes."""

import json
import os
import re
import tempfile
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from t2.base.errors import T2Error
from t2.base.process import Limits
from t2.compiling import helm, yosys

SUFFIXES = (".v", ".sv")
YOSYS_SECONDS = 60


@dataclass(frozen=True)
class Design:
    """What a Verilog program needs besides its file."""

    top: str | None = None
    cycles: int | None = None
    # Further files, which hold modules that the design uses.
    sources: list[Path] = field(default_factory=list)
    public_ports: list[str] = field(default_factory=list)
    each_cycle: list[str] = field(default_factory=list)
    secret_state: bool = False
    yosys_seconds: float | None = None
    # Whether the file is one of HELM's processed netlists, and not Verilog.
    helm: bool = False


def is_verilog(program: Path) -> bool:
    return program.suffix.lower() in SUFFIXES


def files_of(program: Path, design: Design) -> list[Path]:
    """Lists the sources, and each file that a string in one of these files names, as `include and $readmemh do.

    Any string counts, since a macro or a parameter may carry a name to where it is used.
    """
    files = {path.resolve(): path for path in (program, *design.sources)}
    waiting = list(files.values())
    while waiting:
        if not (source := waiting.pop()).is_file():
            continue
        text = source.read_text(encoding="utf-8", errors="replace")
        names = set(re.findall(r'//[^\n]*|/\*.*?\*/|"((?:[^"\\\n]|\\.)*)"', text, re.S))
        for folder, name in product((program.resolve().parent, source.parent), names):
            path = folder / name.lstrip("/")
            # Unlike Path.is_file, this takes a string that is too long for a name.
            if os.path.isfile(path) and path.resolve() not in files:  # noqa: PTH113
                files[path.resolve()] = path
                waiting.append(path)
    return list(files.values())


def _nets(bits: yosys.Bits) -> list[int]:
    return [bit if isinstance(bit, int) else int(bit == "1") for bit in bits]


def _place(item: yosys.Cell | yosys.Wire, file: str) -> dict[str, int]:
    found = re.search(rf"{re.escape(file)}:(\d+)\.(\d+)", item.attributes.get("src", ""))
    return {"line": int(found[1]), "column": int(found[2])} if found else {"line": 0, "column": 0}


def _cell(cell: yosys.Cell, file: str) -> dict[str, object]:
    # A gate such as $_AND_ is the cell $and, one bit wide.
    kind = f"${gate[1].lower()}" if (gate := re.fullmatch(r"\$_(\w+)_", cell.type)) else cell.type
    flags = {"signed": "A_SIGNED", "signed_b": "B_SIGNED", "rises": "CLK_POLARITY"}
    return (
        {"type": kind, **_place(cell, file)}
        | {name: "1" in cell.parameters.get(parameter, "") for name, parameter in flags.items()}
        | {pin: _nets(bits) for pin, bits in cell.connections.items()}
    )


def _ports(module: yosys.Module, design: Design, file: str) -> list[dict[str, object]]:
    inputs = [name for name, port in module.ports.items() if port.direction == "input"]
    for name in design.public_ports + design.each_cycle:
        if name not in inputs:
            raise T2Error(f"the design has no input port named {name!r}; it has {', '.join(inputs) or 'none'}")
    return [
        {"name": name, "direction": port.direction, "bits": _nets(port.bits), "signed": bool(port.signed)}
        | {"public": name in design.public_ports, "each_cycle": name in design.each_cycle}
        | _place(module.netnames[name], file)
        for name, port in module.ports.items()
    ]


def _synthesised(
    program: Path, design: Design, defines: list[str], limits: Limits, size_limits: list[str]
) -> tuple[yosys.Module, str, str]:
    """Returns the top module, the name by which its places give the program's file, and any warnings."""
    if design.helm:
        if defines or design.sources or design.top:
            raise T2Error("a HELM netlist is one module without parameters, so --top, --source and -D have no use")
        return helm.read_netlist(program, "netlist"), "netlist", ""
    yosys.ensure_ready()
    sources = [program, *design.sources]
    included = (path for path in files_of(program, design) if path not in sources)
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        try:
            return yosys.synthesise(
                sources,
                design.top,
                defines,
                yosys.AS_INPUTS if design.secret_state else yosys.AT_ZERO,
                Path(folder),
                limits=Limits(design.yosys_seconds or YOSYS_SECONDS, limits.memory),
                size_limits=size_limits,
                included=[path.read_text(encoding="utf-8", errors="replace") for path in included],
            )
        except T2Error as error:
            if error.status != "timeout":
                raise
            raise T2Error(f"{program}: Yosys {error.reason}; raise it with --yosys-seconds", "timeout") from None


def write_netlist(
    program: Path, design: Design, defines: list[str], path: Path, limits: Limits, *, size_limits: list[str]
) -> str:
    """Writes the design's netlist to `path`, and returns Yosys's warnings."""
    module, file, warnings = _synthesised(program, design, defines, limits, size_limits)
    ones = [
        bit
        for wire in module.netnames.values()
        for bit, level in zip(wire.bits, reversed(wire.attributes.get("init", "")), strict=False)
        if level == "1" and isinstance(bit, int)
    ]
    # Yosys names a register's cell after its variable and its type.
    cells = [
        _cell(cell, file) | ({"name": re.sub(r"\$\w*dff\w*$", "", name)} if design.secret_state else {})
        for name, cell in module.cells.items()
    ]
    netlist = {"ports": _ports(module, design, file), "cells": cells, "ones": ones, "cycles": design.cycles or 0}
    path.write_text(json.dumps(netlist))
    return warnings

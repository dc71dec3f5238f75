"""Takes a user's copy of an ISCAS'89 circuit that no package ships, as a .bench file or as gate-level Verilog."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from t2.base.errors import T2Error
from t2.compiling.verilog_modules import code_of, modules_of
from t2.compiling.yosys import read_source
from t2.toolchain.cache import cache_folder

GATES = ("and", "nand", "or", "nor", "xor", "xnor", "not", "buf")
FLIP_FLOP = "dff"
SYNONYMS = {"buff": "buf", "assign": "buf", "ff": FLIP_FLOP}


@dataclass(frozen=True)
class Gate:
    kind: str
    output: str
    inputs: list[str]


@dataclass
class Netlist:
    ports: dict[str, list[str]] = field(default_factory=lambda: {"input": [], "output": []})
    gates: list[Gate] = field(default_factory=list)

    def add(self, kind: str, nets: list[str], statement: str) -> None:
        """Adds ports, or a gate whose output is the first of `nets`."""
        kind = SYNONYMS.get(kind.lower(), kind.lower())
        if kind in self.ports:
            self.ports[kind] += nets
        elif len(nets) == 2 if kind in ("not", "buf", FLIP_FLOP) else kind in GATES and len(nets) > 2:
            self.gates.append(Gate(kind, nets[0], nets[1:]))
        else:
            raise T2Error(f"this is no port, gate or flip-flop: {' '.join(statement.split())[:80]}")


def _names(text: str) -> list[str]:
    return re.findall(r"[^\s,()=]+", text)


def _read_bench(text: str) -> Netlist:
    netlist = Netlist()
    for line in re.sub(r"#.*", "", text).splitlines():
        if words := _names(line):
            # A gate's line is OUTPUT = KIND(INPUTS).
            kind = words.pop(int("=" in line and len(words) > 1))
            netlist.add(kind, words, line)
    return netlist


def _read_verilog(text: str) -> Netlist:
    """Reads the longest module. The others model the flip-flop, often in transistors."""
    module, netlist = max(modules_of([text]), key=lambda each: each.end - each.start), Netlist()
    for statement in code_of(text)[module.start : module.end].split(";")[1:-1]:
        kind, *nets = _names(statement) or ["wire"]
        if pins := dict(re.findall(r"\.(\w+)\s*\(\s*([^\s()]+)", statement)):
            nets = [pins[pin] for pin in ("Q", "D") if pin in pins]
        elif "(" in statement:
            nets = _names(statement.partition("(")[2])
        if kind != "wire":
            # A flip-flop's pins are the clock, which some copies leave out, its output and its input.
            netlist.add(kind, nets[-2:] if kind == FLIP_FLOP else nets, statement)
    return netlist


def _as_verilog(netlist: Netlist, top: str) -> str:
    """Writes the netlist as the suite's other circuits are written. Nets are numbered, so any name is safe."""
    driven = [*netlist.ports["input"], *(gate.output for gate in netlist.gates)]
    read = [*netlist.ports["output"], *(net for gate in netlist.gates for net in gate.inputs)]
    names = {net: f"n{index}" for index, net in enumerate(driven)}
    if twice := [net for net, drivers in Counter(driven).items() if drivers > 1]:
        raise T2Error(f"{twice[0]!r} has two drivers")
    if undriven := [net for net in read if net not in names]:
        raise T2Error(f"nothing drives {undriven[0]!r}")
    inputs = ["clk", *(names[net] for net in netlist.ports["input"] if net in read)]
    outputs = {f"y{index}": names[net] for index, net in enumerate(netlist.ports["output"])}
    lines = [f"module {top}({', '.join([*inputs, *outputs])})", f"input {', '.join(inputs)}"]
    lines += [f"output {', '.join(outputs)}", f"wire {', '.join(names[gate.output] for gate in netlist.gates)}"]
    for index, gate in enumerate(netlist.gates):
        nets = [names[net] for net in (gate.output, *gate.inputs)]
        if gate.kind == FLIP_FLOP:
            lines.append(f"ff g{index} (.CK (clk), .D ({nets[1]}), .Q ({nets[0]}))")
        else:
            lines.append(f"{gate.kind} g{index} ({', '.join(nets)})")
    lines += [f"buf b{port} ({port}, {net})" for port, net in outputs.items()]
    return ";\n".join([*lines, "endmodule\n"])


def adopt(copy: Path, top: str, flip_flops: Collection[int]) -> Path:
    """Returns the circuit as Verilog in the cache. Its number of flip-flops must be one of those given."""
    text = read_source(copy)
    try:
        netlist = _read_verilog(text) if modules_of([text]) else _read_bench(text)
        if (found := sum(gate.kind == FLIP_FLOP for gate in netlist.gates)) not in flip_flops:
            raise T2Error(f"it has {found} flip-flops, and {top} has {' or '.join(map(str, flip_flops))}")
        if not netlist.ports["output"]:
            raise T2Error("it has no output")
        verilog = _as_verilog(netlist, top).encode()
    except T2Error as error:
        raise T2Error(f"--copy {copy}: {error.reason}") from None
    path = cache_folder() / "copies" / f"{hashlib.sha256(verilog).hexdigest()[:16]}.v"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(verilog)
    return path

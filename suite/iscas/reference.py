"""Simulates the netlist as circuitgraph reads it, which shares nothing with Yosys."""

import re
from graphlib import TopologicalSorter
from typing import Any

import circuitgraph
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]
# The variable in which each kind of flip-flop keeps its state.
VARIABLES = {"ff": "Q", "fflopd": "qi"}
FLIP_FLOPS = [circuitgraph.BlackBox(name, ["CK", "D"], ["Q"]) for name in VARIABLES]
INVERTING = ("not", "nand", "nor", "xnor", "1")


def _read(constants: dict[str, Any]) -> Any:
    first_module = "".join(constants["source"].read_text().partition("endmodule")[:2])
    return circuitgraph.io.verilog_to_circuit(first_module, constants["top"], blackboxes=FLIP_FLOPS, fast=True)


def _gate(kind: str, operands: list[int]) -> int:
    count = sum(operands)
    value = count == len(operands) if kind in ("and", "nand") else count > 0 if kind in ("or", "nor") else count % 2
    return int(value) ^ (kind in INVERTING)


def inputs(random: np.random.Generator, constants: dict[str, Any]) -> dict[str, Array]:
    circuit = _read(constants)
    state = [f"{name}.{VARIABLES[kind.name]}" for name, kind in circuit.blackboxes.items()]
    return {name: np.array(random.integers(2)) for name in sorted([*circuit.inputs(), *state])}


def outputs(constants: dict[str, Any], **ports: Array) -> Array:
    circuit = _read(constants)
    operands = {name: list(circuit.fanin(name)) for name in circuit.nodes()}
    order = [(name, circuit.type(name)) for name in TopologicalSorter(operands).static_order()]
    given = {name.replace(".qi", ".Q"): int(value) for name, value in ports.items()}
    for _ in range((constants["cycles"] or 0) + 1):
        levels = dict(given)
        for name, kind in order:
            levels.setdefault(name, _gate(kind, [levels[operand] for operand in operands[name]]))
        given |= {f"{name}.Q": levels[f"{name}.D"] for name in circuit.blackboxes}
    header, printed = constants["source"].read_text().partition("module")[2].partition(";")[0], circuit.outputs()
    return np.array([levels[name] for name in re.findall(r"\w+", header) if name in printed])

"""Reads a CGGI circuit file and works out its noise afresh, from the covariance of an accumulator's samples."""

import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from t2.compiling.request import Request
from t2.compiling.t2c import compile_program


def read_circuit(source, backend="plain", **options):
    """client.json, and the operations with their combinations."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "program.t2").write_text(source)
        client = compile_program(Request(Path(folder, "program.t2"), backend, **options), Path(folder)).client_json()
        header, *operations = map(json.loads, Path(folder, "server.jsonl").read_text().splitlines())
    has_sum = ("linear", "bootstrap", "blind_rotate", "extract")
    return client, [op | (header["combinations"][op["with"]] if op["op"] in has_sum else {}) for op in operations]


def samples(table, values):
    """The weight of each sample of the accumulator, where sample j changes sign at the sum j."""
    assert len(table) <= 2 * values
    middle = table[0] + table[min(values, len(table) - 1)]
    assert all(low + high == middle for low, high in zip(table, table[values:], strict=False)), "not negacyclic"
    padded = (table + table[-1:] * values)[:values]
    return np.array([padded[0] + padded[-1] - middle, *np.diff(padded)])


def extraction_variance(weights):
    """The larger of two extremes: independent samples, and noise that all came through a key of mean one half."""
    distance = np.abs(np.subtract.outer(*[np.arange(len(weights))] * 2))
    through_key = (np.eye(len(weights)) + 1 - 2 * distance / len(weights)) / 2
    return max(weights @ weights, weights @ through_key @ weights)


def largest_variance(client, operations):
    """Of any sum that is rotated, relative to that of one bootstrap's result."""
    values, largest = client["params"]["table_values"], 0
    for operation in operations:
        if operation["op"] not in ("bootstrap", "blind_rotate"):
            continue
        if operation["table"] and not operation["parity"]:
            samples(operation["table"], values)
        alone, shared = defaultdict(int), defaultdict(int)
        for arg, weight in zip(operation["args"], operation["weights"], strict=True):
            operand = operations[arg]
            assert operand["op"] in ("input", "bootstrap", "extract")
            if operand["op"] == "extract":
                shared[operand["args"][0]] += weight * samples(operand["table"], values)
            elif operand["op"] == "bootstrap":
                alone[arg] += weight
        variance = sum(weight**2 for weight in alone.values()) + sum(map(extraction_variance, shared.values()))
        largest = max(largest, variance)
    return largest


def sums_of_copies(operations):
    """How many rotations take two operands whose noise comes from equal computations."""
    numbers, known, found = [], {}, 0
    for wire, operation in enumerate(operations):
        args = operation.get("args", [])
        terms = tuple(sorted(zip((numbers[arg] for arg in args), operation.get("weights", []), strict=True)))
        key = (operation["op"], terms, operation["offset"], tuple(operation["table"])) if args else wire
        numbers.append(known.setdefault(key, wire))
        if operation["op"] in ("bootstrap", "blind_rotate"):
            origins = {operations[arg]["args"][0] if operations[arg]["op"] == "extract" else arg for arg in args}
            found += len({numbers[origin] for origin in origins}) < len(origins)
    return found

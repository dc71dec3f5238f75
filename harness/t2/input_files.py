"""Reads `--input` files into the one JSON object that the compiler takes. The compiler checks shapes and ranges."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from t2.errors import T2Error

LARGEST_FILE_BYTES = 1 << 30
_INTEGER = re.compile(r"[-+]?[0-9]{1,400}")
_REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")

Row = tuple[int, list[str]]


def read_inputs(arguments: Iterable[str]) -> dict[str, Any]:
    inputs: dict[str, Any] = {}
    for argument in arguments:
        name, equals, file = argument.partition("=")
        is_named = bool(equals) and not Path(argument).exists()
        path = Path(file if is_named else argument)
        try:
            if path.stat().st_size > LARGEST_FILE_BYTES:
                raise ValueError("an input file may have at most 1 GiB")
            found = [(name, _read_one(path))] if is_named else _read_several(path)
        except UnicodeDecodeError:
            raise T2Error(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
        except OSError as error:
            raise T2Error(f"{path}: {error.strerror}") from None
        except (ValueError, EOFError, RecursionError, csv.Error) as error:
            raise T2Error(f"{path}: {error}") from None
        for input_name, value in found:
            if input_name in inputs:
                raise T2Error(f"{path}: input {input_name} is given more than once")
            inputs[input_name] = value
    return inputs


def for_compiler(value: Any) -> Any:
    """Integers beyond 64 bits travel as strings, which a JSON reader cannot round; so do infinities and NaN."""
    if isinstance(value, dict):
        return {key: for_compiler(item) for key, item in value.items()}
    if isinstance(value, list):
        return [for_compiler(item) for item in value]
    is_wide = isinstance(value, int) and abs(value) >= 1 << 63
    return str(value) if is_wide or (isinstance(value, float) and not math.isfinite(value)) else value


def _read_several(path: Path) -> list[tuple[str, Any]]:
    if path.suffix.lower() == ".npy":
        raise ValueError(f"this file holds one input, so name it: --input NAME={path}")
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix.lower() != ".json" and not text.lstrip().startswith("{"):
        return _columns(*_split(text))
    # Objects come back as tuples of pairs, so that a repeated name is seen.
    pairs = json.loads(text, object_pairs_hook=tuple)
    if not isinstance(pairs, tuple):
        raise ValueError('expected an object that names the inputs, such as {"x": 5}')
    return list(pairs)


def _read_one(path: Path) -> Any:
    if path.suffix.lower() == ".npy":
        import numpy as np  # noqa: PLC0415 - slow to load, and most runs do not need it

        array = np.load(path, allow_pickle=False)
        if array.dtype.kind not in "biuf":
            raise ValueError(f"expected numbers, not {array.dtype}")
        return array.tolist()
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix.lower() == ".json":
        return json.loads(text)
    rows, delimiter = _split(text)
    grid = [
        [_number(cell, delimiter, f"line {line}, column {i + 1}") for i, cell in enumerate(cells)]
        for line, cells in rows
    ]
    if len(grid) == 1 or all(len(row) == 1 for row in grid):
        return {"flat": [value for row in grid for value in row]}
    return grid


def _split(text: str) -> tuple[list[Row], str]:
    """The rows that are not blank, with their line numbers and without their trailing empty cells."""
    delimiter = next((mark for mark in "\t;" if mark in text), ",")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = []
    for record in reader:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((reader.line_num, cells))
    if not rows:
        raise ValueError("the file is empty")
    return rows, delimiter


def _columns(rows: list[Row], delimiter: str) -> list[tuple[str, Any]]:
    # A title above the header is narrower than it. The compiler checks the names, so a wrong guess is never silent.
    widest = max(range(len(rows)), key=lambda index: len(rows[index][1]))
    is_header = not any(_REAL.fullmatch(cell.replace(",", ".")) for cell in rows[widest][1])
    (header_line, names), *body = rows[widest if is_header else 0 :]
    for position, name in enumerate(names, 1):
        if not name or _REAL.fullmatch(name):
            raise ValueError(
                f"line {header_line}, column {position}: the first row must name the inputs; "
                "a grid with no header is passed as --input NAME=FILE"
            )
    for line, cells in body:
        if len(cells) > len(names):
            raise ValueError(
                f"line {line} has {len(cells)} cells, but the header on line {header_line} has {len(names)}"
            )
    columns = []
    for position, name in enumerate(names):
        column = [(line, cells[position] if position < len(cells) else "") for line, cells in body]
        # Inputs differ in length, so a column may end early.
        while column and not column[-1][1]:
            column.pop()
        columns.append(
            (name, {"flat": [_number(cell, delimiter, f"line {line}, input {name}") for line, cell in column]})
        )
    return columns


def _number(cell: str, delimiter: str, place: str) -> int | float:
    text = cell if delimiter == "," else cell.replace(",", ".")
    if delimiter == "\t" and re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", cell):
        raise ValueError(
            f"{place}: the comma in {cell} could mark decimals or thousands; write a point, or leave it out"
        )
    if _INTEGER.fullmatch(text):
        return int(text)
    if _REAL.fullmatch(text):
        return float(text)
    raise ValueError(f"{place}: {cell!r} is not a number" if cell else f"{place}: the cell is empty")

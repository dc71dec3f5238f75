"""Reads `--input` files into the one JSON object that the compiler takes. The compiler checks shapes and ranges."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from t2 import spreadsheets
from t2.errors import T2Error

LARGEST_FILE_BYTES = 1 << 30


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise ValueError("an input file may have at most 1 GiB")
        yield
    except UnicodeDecodeError:
        raise T2Error(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise T2Error(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise T2Error(f"{path}: its lists are nested too deeply") from None
    except (ValueError, EOFError, MemoryError, csv.Error) as error:
        raise T2Error(f"{path}: {error}") from None


def read_inputs(arguments: Iterable[str], tapes: Mapping[str, Path | None] | None = None) -> dict[str, Any]:
    inputs: dict[str, Any] = {}

    def add(name: str, value: Any) -> None:
        if name in inputs:
            raise ValueError(f"input {name} is given more than once")
        inputs[name] = for_compiler(value)

    for argument in arguments:
        name, equals, file = argument.partition("=")
        is_named = bool(equals) and not Path(argument).exists()
        path = Path(file if is_named else argument)
        with _reading(path):
            for found in [(name, _read_one(path))] if is_named else _read_several(path):
                add(*found)
    for name, tape in (tapes or {}).items():
        if tape is not None:
            with _reading(tape):
                add(name, _read_one(tape) if tape.suffix.lower() in (".json", ".npy") else _read_tape(tape))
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
        return [(name, {"flat": values}) for name, values in spreadsheets.read_columns(text)]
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
    grid = spreadsheets.read_grid(text)
    if len(grid) == 1 or all(len(row) == 1 for row in grid):
        return {"flat": [value for row in grid for value in row]}
    return grid


def _read_tape(path: Path) -> dict[str, list[int]]:
    """Integers, with spaces, commas or new lines between them."""
    words = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        for word in re.findall(r'[^\s,;"]+', re.split("#|//", line)[0]):
            if not (match := re.fullmatch(r"([-+]?[0-9]{1,400})(?:\.0*)?|0[xX][0-9a-fA-F]+|0[bB][01]+", word)):
                raise ValueError(f"line {number}: {word[:40]!r} is not an integer")
            words.append(int(match[1]) if match[1] else int(word, 0))
    return {"flat": words}

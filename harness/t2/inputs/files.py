"""Reads `--input` files into the one JSON object that the compiler takes. The compiler checks shapes and ranges."""

import csv
import io
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.formats import envelope
from t2.inputs import numpy_files, spreadsheets
from t2.inputs.tapes import read_tape

LARGEST_FILE_BYTES = 1 << 30
_ZIP_MAGIC = b"PK\x03\x04"

# By name, each input's value as the user gave it. Only the compiler knows which shapes and ranges are right.
Inputs = dict[str, Any]


def _refuse_other_kinds(start: bytes, path: Path) -> None:
    if kind := envelope.kind_of(start):
        uses = {
            envelope.INPUTS: "ciphertexts go to `t2 eval`",
            envelope.RESULT: "ciphertexts that came back go to `t2 decrypt`",
            envelope.STATE: "state goes after --state",
        }
        use = uses.get(kind, "keys go after --keys")
        raise ValueError(f"this file holds {kind}, but an input file holds numbers in the clear; {use}")
    if start.startswith(_ZIP_MAGIC) and path.suffix.lower() != ".npz":
        raise ValueError("this is a zip archive, as .xlsx and .ods files are; save it as CSV, .npy or .npz")


@contextmanager
def _reading(path: Path) -> Iterator[io.BufferedReader]:
    """Opens an input file only once, since it may be a pipe, and names it in any error."""
    try:
        if path.is_dir():
            has_keys = any(map(envelope.kind_in, [*path.glob("key*"), *path.glob("*/key*")]))
            raise ValueError("this is a folder" + (" of keys, which goes after --keys" if has_keys else ", not a file"))
        with path.open("rb") as file:
            _refuse_other_kinds(file.peek(envelope.HEADER_BYTES), path)
            if path.stat().st_size > LARGEST_FILE_BYTES:
                raise ValueError("an input file may have at most 1 GiB")
            yield file
    except UnicodeDecodeError:
        raise T2Error(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise T2Error(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise T2Error(f"{path}: its lists are nested too deeply") from None
    except (ValueError, EOFError, MemoryError, csv.Error) as error:
        raise T2Error(f"{path}: {error}") from None


def name_and_path(argument: str) -> tuple[str | None, Path]:
    """Splits the argument of `--input [NAME=]FILE`."""
    name, equals, file = argument.partition("=")
    return (name, Path(file)) if equals and not Path(argument).exists() else (None, Path(argument))


def read_inputs(arguments: Iterable[str], tapes: Mapping[str, Path | None] | None = None) -> Inputs:
    """Reads the input files and tapes into the form that docs/inputs.md describes."""
    inputs: Inputs = {}

    def add(name: str, value: Any) -> None:
        if isinstance(value, dict) and "heading" in value and (not name or name in inputs):
            # Headings such as `id` may recur. The compiler refuses that only for those that name an input.
            name = f"column {len(inputs)} of all"
        if name in inputs:
            raise ValueError(f"input {name} is given more than once")
        inputs[name] = for_compiler(value)

    for name, path in map(name_and_path, arguments):
        with _reading(path) as file:
            for found in _read_several(file, path) if name is None else [(name, _read_one(file, path))]:
                add(*found)
    for name, tape in (tapes or {}).items():
        if tape is not None:
            with _reading(tape) as file:
                add(name, (_read_one if tape.suffix.lower() in (".json", ".npy", ".npz") else _read_tape)(file, tape))
    return inputs


def for_compiler(value: Any) -> Any:
    """Turns integers beyond 64 bits, which a JSON reader might round, into strings, and infinities and NaN too."""
    if isinstance(value, dict):
        return {key: for_compiler(item) for key, item in value.items()}
    if isinstance(value, list):
        return [for_compiler(item) for item in value]
    is_wide = isinstance(value, int) and abs(value) >= 1 << 63
    return str(value) if is_wide or (isinstance(value, float) and not math.isfinite(value)) else value


def write_for_compiler(inputs: Inputs, path: Path) -> None:
    """Writes the inputs as JSON, and the bytes of large arrays into a second file beside that."""
    with path.with_name(f"{path.name}.bin").open("wb") as words:

        def describe(array: numpy_files.Packed) -> dict[str, object]:
            start = words.tell()
            words.write(array.data)
            return {"packed_at": start, "shape": array.shape, "kind": array.kind}

        path.write_text(json.dumps(for_compiler(inputs), default=describe))


def _text(file: io.BufferedReader) -> str:
    with io.TextIOWrapper(file, encoding="utf-8-sig") as text:
        return text.read()


def _doubt_field(doubt: spreadsheets.Doubt | None, path: Path) -> dict[str, object]:
    return {"doubt": asdict(doubt) | {"problem": f"{_shown(path)}: {doubt.problem}"}} if doubt else {}


def _shown(path: Path) -> str:
    """Returns the path as valid UTF-8, since JSON can carry nothing else."""
    return str(path).encode(errors="replace").decode()


def _column(column: spreadsheets.Column, path: Path) -> dict[str, object]:
    described = {"flat": column.values, "heading": column.heading, "file": _shown(path), "column": column.position}
    fault = {"fault": f"{_shown(path)}: {column.fault}"} if column.fault else {}
    return described | fault | _doubt_field(column.doubt, path)


def _read_several(file: io.BufferedReader, path: Path) -> list[tuple[str, Any]]:
    if path.suffix.lower() == ".npy":
        raise ValueError(f"this file holds one input, so name it: --input NAME={path}")
    if path.suffix.lower() == ".npz":
        return numpy_files.read_archive(file, LARGEST_FILE_BYTES)
    text = _text(file)
    if path.suffix.lower() != ".json" and not text.lstrip().startswith("{"):
        line, columns = spreadsheets.read_columns(text)
        return [(column.heading, _column(column, path) | {"line": line}) for column in columns]
    # Objects come back as tuples of pairs, so that a repeated name is seen.
    pairs = json.loads(text, object_pairs_hook=tuple)
    if not isinstance(pairs, tuple):
        raise ValueError('expected an object that names the inputs, such as {"x": 5}')
    return list(pairs)


def _read_one(file: io.BufferedReader, path: Path) -> Any:
    if path.suffix.lower() == ".npy":
        return numpy_files.read_array(file)
    if path.suffix.lower() == ".npz":
        arrays = numpy_files.read_archive(file, LARGEST_FILE_BYTES)
        if len(arrays) != 1:
            raise ValueError(f"this file holds {len(arrays)} arrays, each with its own name, so write --input {path}")
        return arrays[0][1]
    text = _text(file)
    return json.loads(text) if path.suffix.lower() == ".json" else _read_grid(text, path)


def _read_grid(text: str, path: Path) -> Any:
    grid = spreadsheets.read_grid(text)
    if grid.left_out:
        say(f"t2: warning: {path}: left out column{'s' * (len(grid.left_out) > 1)} {', '.join(grid.left_out)}")
    doubt = _doubt_field(grid.doubt, path)
    if len(grid.rows) == 1 or all(len(row) == 1 for row in grid.rows):
        return {"flat": [value for row in grid.rows for value in row]} | doubt
    return {"rows": grid.rows} | doubt if doubt else grid.rows


def _read_tape(file: io.BufferedReader, path: Path) -> Any:
    text = _text(file)
    # A table with an index column starts like this, and the index's numbers are not words of the tape.
    if text.startswith((",", ";", '""')):
        return _read_grid(text, path)
    words, doubt = read_tape(text)
    return {"flat": words} | _doubt_field(doubt, path)

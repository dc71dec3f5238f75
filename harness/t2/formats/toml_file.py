"""A TOML file whose faults are reported at their lines."""

import re
import tomllib
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from t2.base.errors import T2Error

LARGEST_FILE = 200_000

# The keys and positions that lead from the top of a file to a value.
Place = tuple[str | int, ...]


def _reaches(value: Any, place: Place) -> bool:
    try:
        for step in place:
            value = value[step]
    except LookupError:
        return False
    return True


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str
    content: dict[str, Any]

    @staticmethod
    def read(path: Path) -> "TomlFile":
        if path.stat().st_size > LARGEST_FILE:
            raise T2Error(f"{path}:1: this file is over the limit of {LARGEST_FILE:,} bytes")
        try:
            text = path.read_text(encoding="utf-8-sig")
            return TomlFile(path, text, tomllib.loads(text))
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise T2Error(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            named = re.search(r"at line (\d+)", str(error))
            raise T2Error(f"{path}:{named[1] if named else len(text.splitlines())}: {error}") from None
        except RecursionError:
            raise T2Error(f"{path}:1: its lists or tables are nested too deeply") from None

    def line_of(self, place: Place) -> int:
        """Returns the first line of the statement that holds a place.

        tomllib keeps no positions, so this searches for the shortest start of the file that has the place.
        """
        lines = self.text.split("\n")

        def is_within(count: int) -> bool:
            # A start that ends inside a statement does not parse, and is taken to that statement's end.
            for end in range(count, len(lines)):
                with suppress(tomllib.TOMLDecodeError):
                    return _reaches(tomllib.loads("\n".join(lines[:end])), place)
            return True

        return bisect_left(range(len(lines)), True, lo=1, key=is_within)

    def at(self, place: Place) -> str:
        return f"{self.path}:{self.line_of(place)}"

    def error(self, place: Place, message: str) -> T2Error:
        return T2Error(f"{self.at(place)}: {message}")

"""A file of records that grows as cells finish, and what lets an interrupted run go on."""

import fcntl
import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from t2.checking import Record
from t2.errors import T2Error
from t2.progress import say


@dataclass(frozen=True)
class Journal:
    file: BinaryIO
    # The same again when an interrupted run is resumed.
    run: str

    def save(self, record: Record) -> None:
        record["run"] = self.run
        self.file.write(json.dumps(record).encode() + b"\n")
        self.file.flush()
        os.fsync(self.file.fileno())


def _finish_last_line(file: BinaryIO, path: Path) -> None:
    file.seek(0)
    whole, newline, rest = file.read().rpartition(b"\n")
    if not rest.strip():
        return
    try:
        json.loads(rest)
        file.write(b"\n")
    except ValueError:
        aside = path.with_suffix(".cut")
        with aside.open("ab") as fragments:
            fragments.write(rest + b"\n")
        file.truncate(len(whole + newline))
        say(f"t2: warning: the last line of {path} was cut short, and is now in {aside}")
    file.flush()


@contextmanager
def open_journal(path: Path, plan: object, *, restart: bool) -> Iterator[Journal]:
    """A marker beside the file names the run until it ends. `plan` tells one command's run from another's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    marker = path.with_name(f".{path.stem}-{hashlib.sha256(repr(plan).encode()).hexdigest()[:12]}.unfinished")
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise T2Error(f"another `t2 bench` is writing {path}, and the two would slow each other") from None
        _finish_last_line(file, path)
        if restart or not marker.exists():
            marker.write_text(uuid.uuid4().hex[:12])
        yield Journal(file, marker.read_text())
        marker.unlink()

"""A file of records that grows as cells finish, and what lets an interrupted run go on."""

import fcntl
import hashlib
import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import msgspec

from t2.base.drafts import drafting, remove_abandoned_drafts
from t2.base.errors import T2Error
from t2.base.progress import say
from t2.formats.report import Record


@dataclass(frozen=True)
class Journal:
    file: BinaryIO
    # The run's identifier, which stays the same when an interrupted run is resumed.
    run: str

    def save(self, record: Record) -> None:
        record.run = self.run
        self.file.write(json.dumps(record.as_json()).encode() + b"\n")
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
    except (ValueError, RecursionError):
        aside = path.with_suffix(".cut")
        with aside.open("ab") as fragments:
            fragments.write(rest + b"\n")
        file.truncate(len(whole + newline))
        say(f"t2: warning: the last line of {path} was cut short, and is now in {aside}")
    file.flush()


def _resume_file(path: Path) -> Path:
    return path.with_name(f".{path.stem}.resume")


def _save_resumable(path: Path, runs: dict[str, str]) -> None:
    if runs:
        with drafting(_resume_file(path)) as draft:
            draft.write_text(json.dumps(runs) + "\n")
    else:
        _resume_file(path).unlink(missing_ok=True)


def _resumable(path: Path) -> dict[str, str]:
    """Returns the interrupted runs that have records in a file, by their digests. The caller holds the file's lock."""
    runs = {}
    with suppress(FileNotFoundError, ValueError, msgspec.MsgspecError):
        runs = msgspec.json.decode(_resume_file(path).read_bytes(), type=dict[str, str])
    # An interrupted run may also be named in a marker file of its own, which is merged in and removed.
    pattern = re.compile(rf"\.{re.escape(path.stem)}-([0-9a-f]{{12}})\.unfinished")
    markers = {match[1]: marker for marker in path.parent.iterdir() if (match := pattern.fullmatch(marker.name))}
    runs |= {plan: marker.read_text(errors="replace") for plan, marker in markers.items()}
    records = path.read_bytes()
    runs = {plan: run for plan, run in runs.items() if json.dumps(run).encode() in records and run}
    _save_resumable(path, runs)
    for marker in markers.values():
        marker.unlink()
    return runs


@contextmanager
def open_journal(path: Path, plan: object, *, restart: bool) -> Iterator[Journal]:
    """Locks a results file, and resumes the interrupted run with the same `plan` unless `restart` is set."""
    path.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(repr(plan).encode()).hexdigest()[:12]
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise T2Error(f"another `t2 bench` is writing {path}, and the two would slow each other") from None
        remove_abandoned_drafts(path.parent)
        _finish_last_line(file, path)
        others = _resumable(path)
        interrupted = others.pop(digest, None)
        run = interrupted if interrupted and not restart else uuid.uuid4().hex[:12]
        _save_resumable(path, others | {digest: run})
        yield Journal(file, run)
        _save_resumable(path, others)

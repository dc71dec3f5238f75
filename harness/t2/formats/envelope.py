"""Files of keys and ciphertexts: one line that says what they are and belong to, then a runner's bytes.

Where integers are split into residues, the line is followed by one section for each: a length, and a runner's bytes.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

import msgspec
from msgspec.structs import replace

from t2.base.drafts import drafting
from t2.base.errors import T2Error

FORMAT = 1
HEADER_BYTES = 512
LENGTH_BYTES = 8
COPIED_BYTES = 1 << 20
MAGIC = b'{"t2":"'
SECRET_KEY, PUBLIC_KEYS, INPUTS, RESULT = "a secret key", "public keys", "encrypted inputs", "an encrypted result"


class Label(msgspec.Struct, frozen=True, rename={"kind": "t2"}, kw_only=True):
    kind: str
    format: int = FORMAT
    # The digest of the file's circuit, and a random name given to its keys when they were made.
    circuit: str
    key_set: str
    bytes: int = 0
    # The checksum of this label, with this field empty, and of the rest of the file.
    sha256: str = ""


class Version(msgspec.Struct):
    format: int


def _line(label: Label) -> bytes:
    return msgspec.json.encode(label).ljust(HEADER_BYTES - 1) + b"\n"


def _completed(label: Label, file: BufferedIOBase) -> Label:
    sized = replace(label, bytes=file.seek(0, os.SEEK_END), sha256="")
    file.seek(HEADER_BYTES)
    digest = hashlib.file_digest(file, lambda: hashlib.sha256(_line(sized)))
    return replace(sized, sha256=digest.hexdigest())


def _decode(line: bytes, path: Path, kind: str) -> Label:
    if len(line) < HEADER_BYTES and MAGIC.startswith(line[: len(MAGIC)]):
        raise T2Error(f"{path} is truncated: it has only {len(line)} bytes; copy it again")
    if not line.startswith(MAGIC):
        raise T2Error(f"{path} does not hold {kind}: it is not a file of T2's, or its start was altered")
    try:
        if (version := msgspec.json.decode(line, type=Version).format) > FORMAT:
            raise T2Error(f"{path} has format {version}: it needs a newer T2, or it was altered")
        return msgspec.json.decode(line, type=Label)
    except (msgspec.MsgspecError, ValueError):
        raise T2Error(f"{path} was altered: its first line is damaged; copy it again") from None


def verify(path: Path, kind: str) -> Label:
    """Returns a file's label, and raises unless the file is whole and of this kind."""
    if not path.is_file():
        raise T2Error(f"{path} should hold {kind}, but {'it is not a file' if path.exists() else 'it does not exist'}")
    with path.open("rb") as file:
        line = file.read(HEADER_BYTES)
        label = _decode(line, path, kind)
        actual = _completed(label, file)
    if actual.bytes < label.bytes:
        raise T2Error(f"{path} is truncated: it has {actual.bytes:,} of its {label.bytes:,} bytes; copy it again")
    if _line(actual) != line:
        raise T2Error(f"{path} was altered: its checksum does not match; copy it again")
    if label.kind != kind:
        raise T2Error(f"{path} holds {label.kind}, not {kind}")
    return label


def kind_of(start: bytes) -> str | None:
    """Returns the kind of keys or ciphertexts in a file with these first bytes, or None for any other file."""
    kinds = (SECRET_KEY, PUBLIC_KEYS, INPUTS, RESULT)
    return next((kind for kind in kinds if start.startswith(MAGIC + kind.encode())), None)


def kind_in(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return kind_of(file.read(HEADER_BYTES))


def _check_replaceable(path: Path, kind: str) -> None:
    if not path.parent.is_dir():
        raise T2Error(f"there is no folder {path.parent}")
    if not path.exists():
        return
    if not path.is_file():
        raise T2Error(f"{path} exists and is not a file; name one for {kind}")
    if (other := kind_in(path)) not in (None, kind):
        raise T2Error(f"{path} holds {other}, which would be lost; name another file")


def append_section(path: Path, part: Path) -> None:
    """Appends to a file what a runner has added to `part` after its first line."""
    with path.open("ab") as whole, part.open("rb") as section:
        whole.write((part.stat().st_size - HEADER_BYTES).to_bytes(LENGTH_BYTES, "little"))
        section.seek(HEADER_BYTES)
        shutil.copyfileobj(section, whole)


def extract_section(path: Path, index: int | None, part: Path) -> None:
    """Writes a file's first line to `part`, and then one of its sections if `index` names one."""
    with path.open("rb") as whole, part.open("wb") as section:
        section.write(whole.read(HEADER_BYTES))
        left = 0
        for _ in range(0 if index is None else index + 1):
            whole.seek(left, os.SEEK_CUR)
            left = min(int.from_bytes(whole.read(LENGTH_BYTES), "little"), path.stat().st_size)
        while block := whole.read(min(left, COPIED_BYTES)):
            left -= section.write(block)


@contextmanager
def writing(path: Path, label: Label) -> Iterator[Path]:
    """Yields a draft for a runner to append to. It takes the place of `path` only when it is whole."""
    _check_replaceable(path, label.kind)
    with drafting(path, 0o600 if label.kind == SECRET_KEY else 0o666) as draft:
        draft.write_bytes(_line(label))
        yield draft
        with draft.open("r+b") as file:
            line = _line(_completed(label, file))
            file.seek(0)
            file.write(line)

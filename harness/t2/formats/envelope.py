"""Files of keys and ciphertexts: one line that says what they are and belong to, then a runner's bytes.

Where integers are split into residues, the line is followed by one section for each: a length, and a runner's bytes.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

import msgspec
from msgspec.structs import replace

from t2.base.drafts import drafting
from t2.base.errors import T2Error
from t2.formats.report import Params

FORMAT = 2
# The first line is padded to a multiple of this.
HEADER_BYTES = 512
LONGEST_HEADER = 1 << 28
LENGTH_BYTES = 8
COPIED_BYTES = 1 << 20
MAGIC = b'{"t2":"'
SECRET_KEY, PUBLIC_KEYS, ENCRYPTION_KEY = "a secret key", "public keys", "an encryption key"
INPUTS, RESULT, STATE = "encrypted inputs", "an encrypted result", "encrypted state"


class Label(msgspec.Struct, frozen=True, rename={"kind": "t2"}, kw_only=True, omit_defaults=True):
    kind: str
    format: int
    # The digest of the circuit. In format 2 only a result has one.
    circuit: str
    # A random name that the keys got when they were made.
    key_set: str
    bytes: int
    # The checksum of the file with this field empty.
    sha256: str
    # Keys: for each residue, the parameters, which list the evaluation keys.
    params: list[Params] = []
    # Inputs: whose they are, whether they are under the public key, and for each residue a digest of each ciphertext's
    # part of the interface.
    owner: str = ""
    is_under_public_key: bool = False
    ciphertexts: list[list[str]] = []
    # State, and its results: the evaluations so far. State also has a digest of its interface, and for each residue the
    # logarithm of a bound on each ciphertext's noise.
    round: int = 0
    interface: str = ""
    log2_noise: list[list[float]] = []

    def for_another(self, kind: str, circuit: str) -> "Label":
        """Starts the label of a file that is made with the same keys."""
        named = circuit if self.format == 1 or kind == RESULT else ""
        return Label(kind=kind, format=self.format, circuit=named, key_set=self.key_set, bytes=0, sha256="")


class Version(msgspec.Struct):
    format: int


def _line(label: Label) -> bytes:
    """Encodes a label at a length that its size and its checksum do not change."""
    longest = len(msgspec.json.encode(replace(label, bytes=1 << 63, sha256=hashlib.sha256().hexdigest())))
    return msgspec.json.encode(label).ljust((longest // HEADER_BYTES + 1) * HEADER_BYTES - 1) + b"\n"


def _checksum(blank_line: bytes, file: BufferedIOBase) -> str:
    file.seek(len(blank_line))
    return hashlib.file_digest(file, lambda: hashlib.sha256(blank_line)).hexdigest()


def _decode(line: bytes, path: Path, kind: str) -> Label:
    if not line.endswith(b"\n") and MAGIC.startswith(line[: len(MAGIC)]) and len(line) == path.stat().st_size:
        raise T2Error(f"{path} is truncated or altered: it ends after {len(line)} bytes; copy it again")
    if not line.startswith(MAGIC):
        raise T2Error(f"{path} does not hold {kind}: it is not a file of T2's, or its start was altered")
    try:
        if (version := msgspec.json.decode(line, type=Version).format) > FORMAT:
            raise T2Error(f"{path} has format {version}: it needs a newer T2, or it was altered")
        return msgspec.json.decode(line, type=Label)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise T2Error(f"{path} was altered: its first line is damaged; copy it again") from None


def verify(path: Path, kind: str, *, checks_sum: bool = True) -> Label:
    """Returns a file's label, and raises unless the file is whole and of this kind."""
    if not path.is_file():
        raise T2Error(f"{path} should hold {kind}, but {'it is not a file' if path.exists() else 'it does not exist'}")
    with path.open("rb") as file:
        line = file.readline(LONGEST_HEADER)
        label = _decode(line, path, kind)
        if (size := os.fstat(file.fileno()).st_size) < label.bytes:
            raise T2Error(f"{path} is truncated: it has {size:,} of its {label.bytes:,} bytes; copy it again")
        blank = line[:-1].replace(label.sha256.encode(), b"", 1).ljust(len(line) - 1) + b"\n"
        if checks_sum and _checksum(blank, file) != label.sha256:
            raise T2Error(f"{path} was altered: its checksum does not match; copy it again")
    if label.kind != kind:
        raise T2Error(f"{path} holds {label.kind}, not {kind}")
    return label


def kind_of(start: bytes) -> str | None:
    """Returns the kind of keys or ciphertexts in a file with these first bytes, or None for any other file."""
    kinds = (SECRET_KEY, PUBLIC_KEYS, ENCRYPTION_KEY, INPUTS, RESULT, STATE)
    return next((kind for kind in kinds if start.startswith(MAGIC + kind.encode())), None)


def kind_in(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return kind_of(file.read(HEADER_BYTES))


def check_replaceable(path: Path, kind: str) -> None:
    if not path.parent.is_dir():
        raise T2Error(f"there is no folder {path.parent}")
    if not path.exists():
        return
    if not path.is_file():
        raise T2Error(f"{path} exists and is not a file; name one for {kind}")
    if (other := kind_in(path)) not in (None, kind):
        raise T2Error(f"{path} holds {other}, which would be lost; name another file")


@contextmanager
def new_section(path: Path) -> Iterator[None]:
    """Makes a section of whatever is appended to a file within the block."""
    with path.open("r+b", buffering=0) as file:
        start = file.seek(0, os.SEEK_END) + file.write(bytes(LENGTH_BYTES))
        yield
        length = file.seek(0, os.SEEK_END) - start
        file.seek(start - LENGTH_BYTES)
        file.write(length.to_bytes(LENGTH_BYTES, "little"))


def span_of(path: Path, section: int | None) -> range:
    """Says where a runner's bytes lie, counted from the end of the first line. A file may have no sections."""
    with path.open("rb") as file:
        first = len(file.readline())
        size = path.stat().st_size - first
        span = range(size if section is None else 0)
        for _ in range(0 if section is None else section + 1):
            file.seek(first + span.stop)
            start = min(span.stop + LENGTH_BYTES, size)
            span = range(start, min(start + int.from_bytes(file.read(LENGTH_BYTES), "little"), size))
        return span


def extract_section(path: Path, section: int, part: Path) -> None:
    """Writes a file's first line to `part`, and then one of its sections."""
    span = span_of(path, section)
    with path.open("rb") as whole, part.open("wb") as extracted:
        extracted.write(whole.readline())
        whole.seek(span.start, os.SEEK_CUR)
        left = len(span)
        while block := whole.read(min(left, COPIED_BYTES)):
            left -= extracted.write(block)


@contextmanager
def writing(path: Path, label: Label, *, syncs: bool = True) -> Iterator[Path]:
    """Yields a draft for a runner to append to. It takes the place of `path` only when it is whole."""
    check_replaceable(path, label.kind)
    with drafting(path, 0o600 if label.kind == SECRET_KEY else 0o666, syncs=syncs) as draft:
        draft.write_bytes(_line(label))
        yield draft
        with draft.open("r+b") as file:
            sized = replace(label, bytes=file.seek(0, os.SEEK_END), sha256="")
            line = _line(replace(sized, sha256=_checksum(_line(sized), file)))
            file.seek(0)
            file.write(line)

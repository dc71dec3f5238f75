"""Reads NumPy's files. A file that cannot be read raises ValueError."""

import zipfile
import zlib
from dataclasses import dataclass
from typing import IO, Any

# An array with more elements than this goes to the compiler as bytes, since JSON would be slow.
MOST_LISTED = 10_000


@dataclass(frozen=True)
class Packed:
    """A large array in row-major order. Its `kind` is NumPy's name for 64-bit integers, signed or not, or doubles."""

    shape: tuple[int, ...]
    kind: str
    data: bytes


def as_input(array: Any) -> object:
    """Gives a NumPy array as nested lists, or packed if it is large."""
    kind = {"f": "float64", "b": "int64", "i": "int64", "u": "uint64"}.get(array.dtype.kind)
    if array.size <= MOST_LISTED or kind is None:
        return array.tolist()
    return Packed(array.shape, kind, array.astype(kind, copy=False).tobytes())


def read_array(file: IO[bytes]) -> object:
    """Reads a .npy file."""
    from numpy.lib import format as npy  # noqa: PLC0415 - slow to load, and most runs do not need it

    array = npy.read_array(file, allow_pickle=False)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"expected numbers, not {array.dtype}")
    return as_input(array)


def read_archive(file: IO[bytes], most_bytes: int) -> list[tuple[str, object]]:
    """Reads each array of a .npz file, with its name."""
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > most_bytes:
                raise ValueError(f"its arrays may have at most {most_bytes >> 30} GiB together")
            return [_read_member(archive, member) for member in archive.infolist()]
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ValueError(f"this is not a whole .npz file: {error}") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[str, object]:
    name = member.filename.removesuffix(".npy")
    try:
        with archive.open(member) as file:
            return name, read_array(file)
    except ValueError as error:
        raise ValueError(f"array {name!r}: {error}") from None

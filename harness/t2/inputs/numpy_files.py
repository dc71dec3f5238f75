"""Reads NumPy's files as nested lists. A file that cannot be read raises ValueError."""

import zipfile
import zlib
from typing import IO


def read_array(file: IO[bytes]) -> object:
    """Reads a .npy file."""
    from numpy.lib import format as npy  # noqa: PLC0415 - slow to load, and most runs do not need it

    array = npy.read_array(file, allow_pickle=False)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"expected numbers, not {array.dtype}")
    return array.tolist()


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

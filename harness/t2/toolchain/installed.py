"""Asks CMake whether a backend's library is installed, and where."""

import os
import subprocess
import tempfile
from pathlib import Path

import msgspec

from t2.base.drafts import drafting
from t2.toolchain.cache import cache_folder, digest
from t2.toolchain.catalogue import Backend
from t2.toolchain.compilers import cmake_configure

_PROBE = """cmake_minimum_required(VERSION 3.20)
project(probe CXX)
find_package({package} REQUIRED)
file(WRITE ${{CMAKE_SOURCE_DIR}}/found "${{{package}_VERSION}}\\n${{{package}_DIR}}")
"""


class Installed(msgspec.Struct):
    # The version is empty if the library does not state one.
    version: str
    # The folder that holds its CMake package.
    folder: Path


def find_installed(backend: Backend) -> Installed | None:
    """Returns the installed library that CMake finds, if any. CMake honours CMAKE_PREFIX_PATH."""
    with tempfile.TemporaryDirectory(prefix="t2-") as scratch:
        Path(scratch, "CMakeLists.txt").write_text(_PROBE.format(package=backend.cmake_package))
        subprocess.run(cmake_configure(Path(scratch), Path(scratch, "work"), None), capture_output=True, check=False)
        if not Path(scratch, "found").exists():
            return None
        version, _, folder = os.fsdecode(Path(scratch, "found").read_bytes()).partition("\n")
    return Installed(version, Path(folder))


def _prefixes() -> list[Path]:
    return [Path(entry).resolve() for entry in os.environ.get("CMAKE_PREFIX_PATH", "").split(os.pathsep) if entry]


def _answer_file(backend: Backend) -> Path:
    return cache_folder() / "prefixes" / digest([backend.cmake_package, *_prefixes()])


def copy_in_prefix_path(backend: Backend) -> str | None:
    """Gives the folder of the library's package, if CMAKE_PREFIX_PATH is what leads CMake to it.

    Every command asks this, and CMake takes a second to answer, so each answer is kept.
    """
    if not (backend.cmake_package and _prefixes()):
        return None
    if not (answer := _answer_file(backend)).exists():
        found = find_installed(backend)
        answer.parent.mkdir(parents=True, exist_ok=True)
        with drafting(answer) as draft:
            if found and any(map(found.folder.resolve().is_relative_to, _prefixes())):
                draft.write_bytes(os.fsencode(found.folder.resolve()))
    return os.fsdecode(answer.read_bytes()) or None


def forget_prefix_path(backend: Backend) -> None:
    """Forgets CMake's kept answer, since the user may have installed the library in a prefix since then."""
    _answer_file(backend).unlink(missing_ok=True)

"""The user's cache folder, and the pinned packages that are unpacked into it."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import platformdirs
from filelock import FileLock

from t2.base.progress import say
from t2.toolchain.catalogue import Package
from t2.toolchain.compilers import run_step


def cache_folder() -> Path:
    return Path(os.environ.get("T2_CACHE") or platformdirs.user_cache_dir("t2")).resolve()


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


def unpacked(name: str, packages: list[Package]) -> Path:
    """One folder with the files of all the packages, downloaded if need be."""
    folder = cache_folder() / f"packages-{name}-{digest(packages)}"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
                for package in packages:
                    _unpack(package, Path(scratch))
                Path(scratch, "unpacked").replace(folder)
    return folder


def _unpack(package: Package, scratch: Path) -> None:
    say(f"t2: downloading {package.requirement}")
    (scratch / "pinned.txt").write_text(f"{package.requirement} --hash=sha256:{package.sha256}\n")
    downloads = scratch / package.sha256
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--require-hashes", "-r", "pinned.txt"]
    command += ["--no-binary" if package.source else "--only-binary", package.requirement.partition("=")[0]]
    run_step(f"downloading {package.requirement}", [*command, "-d", str(downloads)], scratch)
    (archive,) = downloads.iterdir()
    shutil.unpack_archive(archive, scratch / "unpacked", "gztar" if package.source else "zip")

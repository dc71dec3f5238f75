"""Builds a backend's runner on first use, into the user's cache folder."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterable
from pathlib import Path

import platformdirs
from filelock import FileLock

from t2.catalogue import BACKENDS_FOLDER, Backend, Package
from t2.errors import BackendUnavailableError, T2Error
from t2.machine import installed_program, processor_field
from t2.progress import progress_bar, say
from t2.toolchains import TOOLCHAINS, build_command, build_environment, cmake_configure

SOURCE_SUFFIXES = {".cpp", ".hpp", ".in", ".txt", ".cmake", ".go", ".mod", ".sum", ".rs", ".toml", ".lock"}
BUILD_VARIABLES = ("CMAKE_PREFIX_PATH", "CXX", "RUSTFLAGS", "GOAMD64")


def cache_folder() -> Path:
    return Path(os.environ.get("T2_CACHE") or platformdirs.user_cache_dir("t2")).resolve()


def source_files(backend: Backend) -> list[Path]:
    """Relative to the backends' folder."""
    folders = [backend.folder, backend.folder / "src"]
    if backend.toolchain == "cmake":
        folders.append(BACKENDS_FOLDER / "runner")
    paths = (path for folder in folders for path in folder.glob("*") if path.suffix in SOURCE_SUFFIXES)
    return sorted(path.relative_to(BACKENDS_FOLDER) for path in paths)


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


def workshop(backend: Backend) -> Path:
    """Outlives changes to the adapter, so that the library is compiled once."""
    settings = [backend.packages, processor_field("flags"), *map(os.environ.get, BUILD_VARIABLES)]
    return cache_folder() / f"{backend.name}-{_digest(settings)}"


def runner_path(backend: Backend) -> Path:
    """Where the runner is, or will be once it is built."""
    if backend.toolchain == "bundled":
        return installed_program("t2", f"t2-{backend.name}")
    sources = _digest((path.name, (BACKENDS_FOLDER / path).read_bytes()) for path in source_files(backend))
    return workshop(backend) / f"runner-{sources}"


def ensure_built(backend: Backend, *, rebuild: bool = False) -> Path:
    runner = runner_path(backend)
    if backend.toolchain == "bundled" or (runner.exists() and not rebuild):
        return runner
    TOOLCHAINS[backend.toolchain].version()
    folder = runner.parent
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if rebuild:
            shutil.rmtree(folder / "work", ignore_errors=True)
        elif runner.exists():
            return runner
        _copy_changed_sources(backend, folder / "source")
        source, work = folder / "source" / backend.name, folder / "work"
        if backend.toolchain == "cmake":
            _configure(backend, source, work)
        say(f"t2: building the {backend.title} backend, once; this can take several minutes")
        command, built = build_command(backend.toolchain, work)
        _run_step(f"building {backend.title}", command, source)
        Path(shutil.copy(built, folder / "unfinished")).replace(runner)
    return runner


def build_available(backends: Iterable[Backend]) -> dict[str, BackendUnavailableError]:
    """Returns why each of the others cannot be built."""
    missing = {}
    for backend in backends:
        try:
            ensure_built(backend)
        except BackendUnavailableError as error:
            say(f"t2: skipping {backend.title}: {error.reason}")
            missing[backend.name] = error
    return missing


def _copy_changed_sources(backend: Backend, destination: Path) -> None:
    """Untouched files keep their times, so that the build tools skip them."""
    wanted = {destination / path: (BACKENDS_FOLDER / path).read_bytes() for path in source_files(backend)}
    for stale in [path for path in destination.rglob("*") if path.is_file() and path not in wanted]:
        stale.unlink()
    for path, content in wanted.items():
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def library_is_installed(backend: Backend) -> bool:
    """Asks CMake, which honours CMAKE_PREFIX_PATH."""
    with tempfile.TemporaryDirectory(prefix="t2-") as scratch:
        project = f"project(probe CXX)\nfind_package({backend.cmake_package} REQUIRED)"
        Path(scratch, "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.20)\n{project}\n")
        command = cmake_configure(Path(scratch), Path(scratch, "work"), None)
        return subprocess.run(command, capture_output=True, check=False).returncode == 0


def require_library(backend: Backend) -> Path | None:
    """The folder of unpacked packages to build against, or None where the library is installed."""
    if library_is_installed(backend):
        return None
    if not backend.packages:
        raise BackendUnavailableError(f"{backend.title} is not installed. {backend.install_hint}")
    folder = cache_folder() / f"packages-{backend.name}-{_digest(backend.packages)}"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
                for package in backend.packages:
                    _unpack(package, Path(scratch))
                Path(scratch, "unpacked").replace(folder)
    return folder


def _configure(backend: Backend, source: Path, work: Path) -> None:
    _run_step(f"configuring {backend.title}", cmake_configure(source, work, require_library(backend)), source)


def _unpack(package: Package, scratch: Path) -> None:
    say(f"t2: downloading {package.requirement}")
    (scratch / "pinned.txt").write_text(f"{package.requirement} --hash=sha256:{package.sha256}\n")
    downloads = scratch / package.sha256
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--require-hashes", "-r", "pinned.txt"]
    command += ["--no-binary" if package.source else "--only-binary", package.requirement.partition("=")[0]]
    _run_step(f"downloading {package.requirement}", [*command, "-d", str(downloads)], scratch)
    (archive,) = downloads.iterdir()
    shutil.unpack_archive(archive, scratch / "unpacked", "gztar" if package.source else "zip")


def _run_step(description: str, command: list[str], folder: Path) -> None:
    last_lines: deque[str] = deque(maxlen=40)
    with (
        subprocess.Popen(
            command, cwd=folder, env=build_environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process,
        progress_bar(description) as bar,
    ):
        for line in process.stdout or ():
            last_lines.append(line)
            bar.set_description_str(f"{description}: {line.strip()[:50]}", refresh=False)
            bar.update()
    if process.returncode != 0:
        raise T2Error(f"{description} failed:\n{''.join(last_lines)}")

"""Builds a backend's runner on first use, into the user's cache folder."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from t2.base.errors import BackendUnavailableError
from t2.base.gpus import require_driver, visible_architecture
from t2.base.machine import installed_program, processor_field
from t2.base.progress import say
from t2.base.wording import rough_duration
from t2.toolchain import cuda
from t2.toolchain.cache import cache_folder, digest
from t2.toolchain.catalogue import BACKENDS_FOLDER, Backend
from t2.toolchain.compilers import TOOLCHAINS, build_command, cmake_configure, run_step
from t2.toolchain.downloads import unpacked
from t2.toolchain.installed import copy_in_prefix_path, find_installed, forget_prefix_path

SOURCE_SUFFIXES = {".cpp", ".hpp", ".in", ".txt", ".cmake", ".go", ".mod", ".sum", ".rs", ".toml", ".lock"}
# Each of these changes what one toolchain builds, and no other.
BUILD_VARIABLES = {"CXX": "cmake", "RUSTFLAGS": "cargo", "GOAMD64": "go"}

# Why a backend cannot be built, by its name and the device's.
Missing = dict[tuple[str, str], BackendUnavailableError]


def source_files(backend: Backend) -> list[Path]:
    """Lists a runner's source files, relative to the backends' folder."""
    folders = [backend.folder, backend.folder / "src"]
    if backend.toolchain == "cmake":
        folders.append(BACKENDS_FOLDER / "runner")
    paths = (path for folder in folders for path in folder.glob("*") if path.suffix in SOURCE_SUFFIXES)
    return sorted(path.relative_to(BACKENDS_FOLDER) for path in paths)


def workshop(backend: Backend) -> Path:
    """Returns the backend's build folder. It outlives changes to the adapter, so the library is compiled once."""
    variables = (os.environ.get(name) if own == backend.toolchain else None for name, own in BUILD_VARIABLES.items())
    settings = [backend.packages, processor_field("flags"), copy_in_prefix_path(backend), *variables]
    return cache_folder() / f"{backend.name}-{digest(settings)}"


def runner_path(backend: Backend, architecture: str | None = None) -> Path:
    """Returns where the runner is, or will be once it is built. `architecture` names a kind of GPU."""
    if backend.toolchain == "bundled":
        return installed_program("t2", f"t2-{backend.name}")
    sources = digest((path.name, (BACKENDS_FOLDER / path).read_bytes()) for path in source_files(backend))
    # The driver is checked against the toolkit's version, so a runner from another toolkit must not be taken.
    device = f"{architecture}-cuda{cuda.major_version(backend)}" if architecture else ""
    return workshop(backend) / device / f"runner-{sources}"


def ensure_built(backend: Backend, architecture: str | None = None, *, rebuild: bool = False) -> Path:
    if rebuild:
        forget_prefix_path(backend)
    runner = runner_path(backend, architecture)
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
        seconds = backend.build_seconds + cuda.KERNEL_SECONDS * bool(architecture)
        say(f"t2: building the {backend.title} backend, once; on two cores that takes about {rough_duration(seconds)}")
        if architecture:
            built = cuda.build_runner(backend, architecture, source, work)
        else:
            command, built = build_command(backend.toolchain, work)
            run_step(f"building {backend.title}", command, source)
        Path(shutil.copy(built, folder / "unfinished")).replace(runner)
    return runner


def still_to_build(backends: Iterable[Backend]) -> list[Backend]:
    """Gives each backend once that has no runner yet and that T2 can install, the quickest to build first."""
    unbuilt = {backend.name: backend for backend in backends}.values()
    return sorted(
        (backend for backend in unbuilt if not _has_runner(backend) and _can_install(backend)),
        key=lambda backend: backend.build_seconds,
    )


def _has_runner(backend: Backend) -> bool:
    return runner_path(backend).exists()


def _can_install(backend: Backend) -> bool:
    return not backend.install_hint or find_installed(backend) is not None


def runner_for(backend: Backend, device: str) -> Path:
    if device != "gpu":
        return ensure_built(backend)
    architecture = visible_architecture()
    require_driver(cuda.major_version(backend))
    return ensure_built(backend, architecture)


def build_available(wanted: Iterable[tuple[Backend, str]]) -> Missing:
    """Builds each backend for its device. Returns those that cannot be built."""
    missing = {}
    for names, (backend, device) in {(backend.name, device): (backend, device) for backend, device in wanted}.items():
        try:
            if device in backend.devices:
                runner_for(backend, device)
        except BackendUnavailableError as error:
            say(f"t2: skipping {backend.title}{' on the GPU' * (device == 'gpu')}: {error.reason}")
            missing[names] = error
    return missing


def _copy_changed_sources(backend: Backend, destination: Path) -> None:
    """Copies only the sources that changed. The others keep their times, so that the build tools skip them."""
    wanted = {destination / path: (BACKENDS_FOLDER / path).read_bytes() for path in source_files(backend)}
    for stale in [path for path in destination.rglob("*") if path.is_file() and path not in wanted]:
        stale.unlink()
    for path, content in wanted.items():
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def require_library(backend: Backend) -> Path | None:
    """Returns the folder of unpacked packages to build against, or None where the library is installed."""
    if find_installed(backend):
        return None
    if not backend.packages:
        raise BackendUnavailableError(f"{backend.title} is not installed. {backend.install_hint}")
    return unpacked(backend.name, backend.packages)


def _configure(backend: Backend, source: Path, work: Path) -> None:
    run_step(f"configuring {backend.title}", cmake_configure(source, work, require_library(backend)), source)

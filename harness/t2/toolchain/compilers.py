"""The compilers that build runners, and how each is driven."""

import os
import re
import shutil
import subprocess
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from t2.base.errors import BackendUnavailableError, T2Error
from t2.base.machine import cores, installed_program, processor_field
from t2.base.progress import progress_bar


@dataclass(frozen=True)
class Toolchain:
    version_command: tuple[str, ...]
    least_version: tuple[int, int]
    name: str
    how_to_get: str

    def version(self) -> str:
        """Returns the installed version, and raises if the toolchain is missing or too old."""
        least = ".".join(map(str, self.least_version))
        advice = f"{self.name} {least} or later is needed: {self.how_to_get}"
        if shutil.which(self.version_command[0]) is None:
            raise BackendUnavailableError(f"`{self.version_command[0]}` was not found. {advice}")
        printed = subprocess.run(self.version_command, capture_output=True, text=True, check=False).stdout
        found = re.search(r"(\d+)\.(\d+)[\d.]*", printed)
        if found is None or (int(found[1]), int(found[2])) < self.least_version:
            raise BackendUnavailableError(f"`{self.version_command[0]}` is too old or does not run. {advice}")
        return found[0]


TOOLCHAINS = {
    "cmake": Toolchain(
        (os.environ.get("CXX", "c++"), "--version"), (11, 0), "A C++20 compiler such as GCC", "apt-get install g++"
    ),
    "go": Toolchain(("go", "version"), (1, 24), "Go", "see https://go.dev/doc/install"),
    "cargo": Toolchain(("cargo", "--version"), (1, 91), "Rust", "see https://rustup.rs"),
}


def build_environment() -> dict[str, str]:
    """Asks Go and Rust for this machine's vector instructions."""
    environment = {"RUSTFLAGS": "-C target-cpu=native", **os.environ}
    if {"avx2", "bmi2", "fma", "movbe"} <= set(processor_field("flags").split()):
        environment.setdefault("GOAMD64", "v3")
    return environment


def cmake_configure(source: Path, work: Path, packages: Path | None) -> list[str]:
    return [
        str(installed_program("cmake", "cmake")),
        *("-S", str(source), "-B", str(work), "-G", "Ninja"),
        f"-DCMAKE_MAKE_PROGRAM={installed_program('ninja', 'ninja')}",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_CXX_FLAGS=-march=native",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        f"-DT2_PACKAGES={packages or ''}",
    ]


def build_command(toolchain: str, work: Path) -> tuple[list[str], Path]:
    """Returns the command to run in the backend's source folder, and the executable that it leaves."""
    if toolchain == "cmake":
        return [str(installed_program("ninja", "ninja")), "-C", str(work), f"-j{cores()}"], work / "runner"
    if toolchain == "go":
        return ["go", "build", "-v", "-buildvcs=false", "-o", str(work / "runner"), "."], work / "runner"
    return ["cargo", "build", "--release", "--locked", "--target-dir", str(work)], work / "release" / "runner"


def run_step(description: str, command: list[str], folder: Path, settings: dict[str, str] | None = None) -> None:
    """Runs one command of a build, with a progress line. Its last lines are shown only if it fails."""
    last_lines: deque[str] = deque(maxlen=40)
    environment = build_environment() | (settings or {})
    with (
        subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process,
        progress_bar(description) as bar,
    ):
        for line in process.stdout or ():
            last_lines.append(line)
            bar.set_description_str(f"{description}: {line.strip()[:50]}", refresh=False)
            bar.update()
    if process.returncode != 0:
        raise T2Error(f"{description} failed:\n{''.join(last_lines)}")

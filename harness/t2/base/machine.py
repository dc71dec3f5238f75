"""Facts about this machine and this installation."""

import os
import platform
import re
import shutil
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path


@cache
def processor_field(name: str) -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        if key.strip() == name:
            return value.strip()
    return ""


def processor_name() -> str:
    """Names the processor, with its family and model if a cloud gives it a bare name such as "AMD EPYC"."""
    name = processor_field("model name")
    if not name or not processor_field("cpu family") or re.search(r"\d{3}", name):
        return name or platform.machine()
    return f"{name} (family {processor_field('cpu family')}, model {processor_field('model')})"


def cores() -> int:
    return len(os.sched_getaffinity(0))


def memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def describe_machine() -> dict[str, object]:
    return {
        "processor": processor_name(),
        "cores": cores(),
        "memory_gib": round(memory_bytes() / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
    }


@cache
def commit() -> str | None:
    """Returns the checkout's commit, with "-dirty" if it has changes, or None for an installed wheel."""
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists() or shutil.which("git") is None:
        return None

    def git(*words: str) -> str:
        return subprocess.run(
            ["git", "-C", checkout, *words], capture_output=True, text=True, check=False
        ).stdout.strip()

    name = git("rev-parse", "--short=12", "HEAD")
    # Adding records changes no code.
    changes = git("status", "--porcelain", "--untracked-files=no", "--", ".", ":!results")
    return name + "-dirty" * bool(changes) if name else None


@cache
def installed_program(distribution: str, name: str) -> Path:
    """Finds an executable that a Python distribution installed, whether or not it is on PATH."""
    files = metadata.files(distribution) or []
    return next(Path(file.locate()).resolve() for file in files if file.name == name and file.parent.name == "bin")

"""The backends: one folder each, described by its backend.toml and capabilities.json."""

import json
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

BACKENDS_FOLDER = (Path(__file__).parents[1] / "backends").resolve()

# Without --backend, a program goes to the first of these that has its encoding.
DEFAULT_BACKENDS = ("seal", "tfhe", "lattigo")
# Verilog and Juliet assembly are mostly too deep for the ring schemes.
DEFAULT_BACKENDS_FOR_CIRCUITS = ("tfhe", "seal", "lattigo")
# The encodings whose values have a width, and wrap.
WORD_ENCODINGS = ("bin", "lut", "bridged", "radix")


@dataclass(frozen=True)
class Package:
    """A pinned package from the Python index that carries a library."""

    requirement: str
    sha256: str
    source: bool = False


@dataclass(frozen=True)
class Advisory:
    """Why the releases of a library before `least_version` are worth a warning."""

    least_version: str
    reason: str


@dataclass(frozen=True)
class Backend:
    name: str
    title: str
    toolchain: str
    # About how long its first build takes on two cores.
    build_seconds: int = 120
    cmake_package: str = ""
    packages: list[Package] = field(default_factory=list)
    # The version of the library in those packages.
    pinned_version: str = ""
    advisory: Advisory | None = None
    cuda_packages: list[Package] = field(default_factory=list)
    # How to install the library. It is set only where T2 cannot install it.
    install_hint: str = ""
    # The schemes that skip the cases that a manifest marks `fast_only`.
    slow_schemes: list[str] = field(default_factory=list)
    # By scheme, the seconds for each unit of work, for a backend that has no prices.json.
    seconds_per_cost: dict[str, float] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return BACKENDS_FOLDER / self.name

    @property
    def capabilities_file(self) -> Path:
        return self.folder / "capabilities.json"

    @cached_property
    def capabilities(self) -> dict[str, Any]:
        return dict(json.loads(self.capabilities_file.read_bytes()))

    @property
    def encrypts(self) -> bool:
        return bool(self.capabilities.get("encrypts", True))

    @property
    def encodings(self) -> dict[str, list[str]]:
        """The schemes that can hold each encoding."""
        return dict(self.capabilities["encodings"])

    @property
    def devices(self) -> set[str]:
        """The devices that this backend runs on. Only CGGI runs anywhere but on the CPU."""
        return {"cpu", *self.capabilities["schemes"].get("cggi", {})}


@cache
def all_backends() -> dict[str, Backend]:
    found = {}
    for path in sorted(BACKENDS_FOLDER.glob("*/backend.toml")):
        fields = tomllib.loads(path.read_text(encoding="utf-8"))
        for key in ("packages", "cuda_packages"):
            fields[key] = [Package(**package) for package in fields.get(key, [])]
        if "advisory" in fields:
            fields["advisory"] = Advisory(**fields["advisory"])
        found[path.parent.name] = Backend(path.parent.name, **fields)
    return found


def libraries() -> list[Backend]:
    """Returns the backends that really encrypt."""
    return [backend for backend in all_backends().values() if backend.encrypts]


def named_or_libraries(names: Iterable[str]) -> list[Backend]:
    """Returns each named backend once, or all the libraries if none is named."""
    return [all_backends()[name] for name in dict.fromkeys(names)] or libraries()

"""The suite: one folder for each benchmark, with its program, manifest and NumPy reference."""

import runpy
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from t2.catalogue import Backend
from t2.compiler import Request

SUITE_FOLDER = (Path(__file__).parent / "suite").resolve()
PRESETS = ("smoke", "quick", "full")
SEED = 2023


def benchmark_names() -> list[str]:
    return sorted(path.parent.name for path in SUITE_FOLDER.glob("*/manifest.toml"))


@dataclass(frozen=True)
class Cell:
    """One benchmark at one size, on one library, under one scheme, encoding and -O level."""

    benchmark: str
    title: str
    size: str
    backend: Backend
    encoding: str
    scheme: str
    optimisation: int
    constants: dict[str, int]
    width: int | None
    lanes: int | None

    def __str__(self) -> str:
        return f"{self.benchmark} ({self.size}) {self.backend.name} {self.encoding} {self.scheme} -O{self.optimisation}"

    def prepare(self) -> tuple[Request, list[int | float]]:
        """The request, with seeded inputs, and every value that the benchmark's own reference expects."""
        import numpy as np  # noqa: PLC0415 - slow to load, and only benchmarks need it

        folder = SUITE_FOLDER / self.benchmark
        reference = runpy.run_path(str(folder / "reference.py"))
        inputs = reference["inputs"](np.random.default_rng(SEED), self.constants)
        expected = np.asarray(reference["outputs"](**inputs)).ravel().tolist()
        request = Request(
            folder / f"{self.benchmark}.t2",
            self.backend.name,
            self.encoding,
            self.scheme,
            self.width,
            self.optimisation,
            lanes=self.lanes,
            defines=[f"{name}={value}" for name, value in self.constants.items()],
            inputs={name: value.tolist() for name, value in inputs.items()},
        )
        return request, [value % (1 << self.width) for value in expected] if self.width else expected


def cells(benchmark: str, preset: str, backends: list[Backend], optimisations: list[int]) -> Iterator[Cell]:
    manifest = tomllib.loads((SUITE_FOLDER / benchmark / "manifest.toml").read_text(encoding="utf-8"))
    for case in manifest["case"]:
        if preset not in case["presets"]:
            continue
        constants = manifest.get("constants", {}) | case.get("constants", {})
        lanes = constants.get(manifest.get("lanes"))
        size = manifest["size"].format(**constants) + (f", {case['width']} bits" if "width" in case else "")
        for encoding, scheme, backend in _targets(case, backends):
            if preset == "smoke" and benchmark not in backend.smoke_only.get(scheme, [benchmark]):
                continue
            for level in optimisations:
                yield Cell(
                    benchmark,
                    manifest["title"],
                    size,
                    backend,
                    encoding,
                    scheme,
                    level,
                    constants,
                    case.get("width"),
                    lanes,
                )


def _targets(case: dict[str, Any], backends: list[Backend]) -> Iterator[tuple[str, str, Backend]]:
    for encoding in case["encodings"]:
        for backend in backends:
            for scheme in backend.encodings.get(encoding, []):
                if scheme in case.get("schemes", [scheme]):
                    yield encoding, scheme, backend

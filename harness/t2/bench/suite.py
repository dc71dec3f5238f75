"""The suite: one folder for each benchmark, with its program, manifest and NumPy reference."""

import inspect
import runpy
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from importlib import metadata
from itertools import product
from operator import or_
from pathlib import Path
from typing import Any

from t2.base.errors import T2Error
from t2.compiling.flags import flags_for
from t2.compiling.request import Request
from t2.compiling.verilog import Design
from t2.formats.report import Benchmark
from t2.formats.results import CellKey
from t2.inputs.numpy_files import as_input
from t2.toolchain.catalogue import Backend

SUITE_FOLDER = (Path(__file__).parents[1] / "suite").resolve()

SEED = 2023
CELL_SETTINGS = ("results", "program", "package", "top", "cycles", "sources", "secret_state")
# The settings of a case. A manifest may give a default for each, and a case or a variant overrides it.
SETTINGS = {
    *CELL_SETTINGS,
    *flags_for("manifest"),
    *("presets", "fast_only", "encodings", "schemes", "optimisations", "size", "label", "constants", "width", "lanes"),
}
# The ways in which a printed word can relate to the reference's result.
RESULTS = ("fitting", "wrapped", "exact")

# A table of a manifest, or several that were merged.
Settings = dict[str, Any]


@dataclass(frozen=True)
class Preset:
    """The settings that a preset runs with unless the command line gives others."""

    optimisations: tuple[int, ...] = (2,)
    devices: tuple[str, ...] = ("cpu",)
    # An empty tuple allows every scheme.
    schemes: tuple[str, ...] = ()
    # Whether each library is measured as soon as it is built, so that a first run shows something early.
    measures_between_builds: bool = False


PRESETS = {
    "smoke": Preset(measures_between_builds=True),
    "quick": Preset(),
    "full": Preset((0, 2)),
    "speedups": Preset((0, 2), schemes=("bfv", "ckks")),
    "gpu": Preset(devices=("cpu", "gpu")),
    "bridging": Preset((0, 2)),
    "arithmetic": Preset((0, 2)),
    "radix": Preset((0, 2)),
    "dissertation": Preset((0, 2)),
}


def benchmark_names() -> list[str]:
    return sorted(path.parent.name for path in SUITE_FOLDER.glob("*/manifest.toml"))


@dataclass(frozen=True)
class Cell:
    """One benchmark at one size, on one library, under one scheme, encoding, -O level, thread count and device."""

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
    # The compiler's further flags, by their names in flags.json.
    flags: Settings = field(default_factory=dict)
    threads: int = 1
    device: str = "cpu"
    # A source other than the default, in the benchmark's folder or an installed package's. Its name may hold {top}.
    program: str | None = None
    package: str | None = None
    results: str = RESULTS[0]
    top: str | None = None
    cycles: int | None = None
    sources: Sequence[str] = ()
    secret_state: bool = False

    def __str__(self) -> str:
        text = f"{self.benchmark} ({self.size}) {self.backend.name} {self.encoding} {self.scheme} -O{self.optimisation}"
        return text + f" {self.threads} threads" * (self.threads > 1) + f" {self.device}" * (self.device != "cpu")

    @property
    def key(self) -> CellKey:
        """The key that `cell_of` gives for this cell's record."""
        settings = (self.backend.name, self.encoding, self.scheme, self.optimisation, self.threads, self.device)
        return self.benchmark, self.size, *settings

    @property
    def source(self) -> Path:
        name = Path((self.program or self.benchmark).format(top=self.top))
        if self.package:
            return Path(str(metadata.distribution(self.package).locate_file(self.package / name)))
        return SUITE_FOLDER / self.benchmark / name.with_suffix(name.suffix or ".t2")

    def describe(self) -> Benchmark:
        return Benchmark(self.benchmark, self.title, self.size, dict(self.constants), self.width, self.cycles or None)

    def request(self) -> Request:
        """Returns the request that compiles this cell, without its inputs."""
        return Request(
            self.source,
            self.backend.name,
            self.encoding,
            self.scheme,
            self.width,
            self.optimisation,
            lanes=self.lanes,
            device=self.device,
            threads=self.threads,
            # Many benchmarks wrap on purpose, and each has its own reference to say so.
            hides_warnings=True,
            defines=[f"{name}={value}" for name, value in self.constants.items()],
            design=Design(
                self.top,
                self.cycles,
                [SUITE_FOLDER / self.benchmark / name for name in self.sources],
                secret_state=self.secret_state,
            ),
            **self.flags,
        )

    def prepare(self) -> tuple[Request, list[int | float]]:
        """Returns the request, with seeded inputs, and every value that the benchmark's own reference expects."""
        import numpy as np  # noqa: PLC0415 - slow to load, and only benchmarks need it

        path = SUITE_FOLDER / self.benchmark / "reference.py"
        try:
            reference = runpy.run_path(str(path))
            # A design's reference is also told its file, its module and its cycles.
            constants = self.constants | (
                {"source": self.source, "top": self.top, "cycles": self.cycles} if self.top else {}
            )
            inputs = reference["inputs"](np.random.default_rng(SEED), constants)
            wants_constants = "constants" in inspect.signature(reference["outputs"]).parameters
            outputs = reference["outputs"](**inputs, **({"constants": constants} if wants_constants else {}))
            expected = np.asarray(outputs).ravel().tolist()
        except Exception as error:
            raise T2Error(f"{self.benchmark}/{path.name} failed: {error!r}") from None
        if self.width and self.results != "exact":
            fits = all(-(1 << self.width - 1) <= value < 1 << self.width for value in expected)
            if not fits and self.results == "fitting":
                raise T2Error(f"the reference's result overflows {self.width} bits; raise the manifest's width")
            expected = [value % (1 << self.width) for value in expected]
        request = self.request()
        request.inputs.update({name: as_input(np.asarray(value)) for name, value in inputs.items()})
        return request, expected


def cells(benchmark: str, preset: str, backends: list[Backend], optimisations: list[int]) -> list[Cell]:
    """Returns a benchmark's cells in a preset, each on one thread of the CPU."""
    path = SUITE_FOLDER / benchmark / "manifest.toml"
    try:
        manifest = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return [
            Cell(
                benchmark,
                manifest["title"],
                _size_label(case),
                backend,
                encoding,
                scheme,
                level,
                case["constants"],
                case.get("width"),
                case.get("lanes"),
                {name: case[name] for name in flags_for("manifest") if name in case},
                **{key: case[key] for key in CELL_SETTINGS if key in case},
            )
            for variant in _variants(manifest)
            if preset in variant["presets"]
            for case in _sizes(variant)
            for encoding, scheme, backend in _targets(case, preset, backends)
            for level in _levels(case, preset, optimisations)
        ]
    except KeyError as error:
        raise T2Error(f"{path}: {error} is missing") from None
    except (ValueError, TypeError, IndexError, AttributeError) as error:
        raise T2Error(f"{path}: {error}") from None


def _variants(manifest: Settings) -> Iterator[Settings]:
    """Yields each case once for every way to take one variant from each of its lists."""
    defaults = {key: value for key, value in manifest.items() if key in SETTINGS}
    for case in manifest["case"]:
        own = {key: value for key, value in case.items() if key != "variants"}
        for variants in product(*case.get("variants", [])):
            layers = [defaults, own, *variants]
            merged: Settings = reduce(or_, layers)
            merged["constants"] = reduce(or_, (layer.get("constants", {}) for layer in layers))
            merged["label"] = [layer["label"] for layer in layers if "label" in layer]
            yield _checked(merged)


def _checked(case: Settings) -> Settings:
    if unknown := case.keys() - SETTINGS:
        raise ValueError(f"a case has no {min(unknown)!r}; it may have {', '.join(sorted({*SETTINGS, 'variants'}))}")
    if unknown := {*case["presets"], *case.get("fast_only", [])} - PRESETS.keys():
        raise ValueError(f"there is no preset named {min(unknown)!r}")
    if case.get("results", RESULTS[0]) not in RESULTS:
        raise ValueError(f"`results` must be one of {', '.join(RESULTS)}")
    return case


def _sizes(case: Settings) -> Iterator[Settings]:
    """Yields the case at each size. Lists of constants and widths vary together, and a setting may name a constant."""
    settings: list[Any] = [case.get("width"), *case["constants"].values()]
    lengths = {len(setting) for setting in settings if isinstance(setting, list)} or {1}
    if len(lengths) > 1:
        raise ValueError("the lists of sizes in a case differ in length")
    for index in range(lengths.pop()):
        width, *values = (setting[index] if isinstance(setting, list) else setting for setting in settings)
        constants = dict(zip(case["constants"], values, strict=True))
        sized = case | {"constants": constants, "width": width}
        named = [key for key in ("width", "lanes", "plain_modulus") if isinstance(sized.get(key), str)]
        yield sized | {key: constants.get(sized[key]) for key in named}


def _levels(case: Settings, preset: str, wanted: list[int]) -> list[int]:
    """Returns the -O levels to run. A case may name its own, since at others the optimiser may drop what it times."""
    if "optimisations" in case:
        return [level for level in case["optimisations"] if level in wanted or not wanted]
    return wanted or list(PRESETS[preset].optimisations)


def _size_label(case: Settings) -> str:
    parts = [
        case.get("size", "").format(**case["constants"], top=case.get("top"), cycles=case.get("cycles")),
        *case["label"],
    ]
    return ", ".join(parts + [f"{case['width']} bits"] * bool(case["width"]))


def _targets(case: Settings, preset: str, backends: list[Backend]) -> Iterator[tuple[str, str, Backend]]:
    # Lookup tables give the results of `bin`, so they run wherever it does.
    for encoding in case["encodings"] + ["lut"] * ("bin" in case["encodings"]):
        for backend in backends:
            for scheme in backend.encodings.get(encoding, []):
                is_left_out = scheme in backend.slow_schemes and preset in case.get("fast_only", [])
                if scheme in case.get("schemes", [scheme]) and not is_left_out:
                    yield encoding, scheme, backend

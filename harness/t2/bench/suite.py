"""A suite: one folder for each benchmark, with its program, manifest and NumPy reference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from t2.base.errors import T2Error
from t2.bench.manifest import MANIFEST, RESULTS, Case, Constant, Settings, read_cases
from t2.bench.presets import PRESETS
from t2.compiling.flags import flags_for
from t2.compiling.request import EXACT, Request
from t2.compiling.verilog import Design
from t2.formats.report import Benchmark
from t2.formats.results import CellKey
from t2.formats.toml_file import TomlFile
from t2.toolchain.catalogue import Backend

if TYPE_CHECKING:
    from t2.bench.reference import Expectation

SUITE_FOLDER = (Path(__file__).parents[1] / "suite").resolve()
REFERENCE = "reference.py"
CELL_SETTINGS = (
    "results",
    "program",
    "package",
    "top",
    "cycles",
    "sources",
    "secret_state",
    "copy_flip_flops",
    "exact_widths",
    "queries",
    "one_query_per_thread",
)


def benchmark_folders(suite: Path = SUITE_FOLDER) -> dict[str, Path]:
    """Returns each benchmark's folder by its name. `suite` holds such folders, or is one itself."""
    if not suite.is_dir():
        raise T2Error(f"--suite: there is no folder {suite}")
    suite = suite.resolve()
    manifests = list(suite.glob(MANIFEST)) or sorted(suite.glob(f"*/{MANIFEST}"))
    if not manifests:
        raise T2Error(f"--suite: neither {suite} nor any folder in it has a {MANIFEST}")
    return {path.parent.name: path.parent for path in manifests}


@dataclass(frozen=True)
class Cell:
    """One benchmark at one size, on one library, under one scheme, encoding, -O level, thread count and device."""

    folder: Path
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
    exact_widths: bool = False
    top: str | None = None
    cycles: int | None = None
    sources: Sequence[str] = ()
    secret_state: bool = False
    # Where this is set, the source is the user's `copy` of a circuit, with one of these numbers of flip-flops.
    copy_flip_flops: Sequence[int] = ()
    copy: Path | None = None
    # Through files, one set of keys serves this many sets of inputs, one after another.
    through_files: bool = False
    queries: int = 1
    # If so, each thread is a server of its own, with its own copy of the keys.
    one_query_per_thread: bool = False
    # The position of its case in the manifest.
    case: int = 0

    def __str__(self) -> str:
        text = f"{self.benchmark} ({self.size}) {self.backend.name} {self.encoding} {self.scheme} -O{self.optimisation}"
        return text + f" {self.threads} threads" * (self.threads > 1) + f" {self.device}" * (self.device != "cpu")

    @property
    def benchmark(self) -> str:
        return self.folder.name

    @property
    def key(self) -> CellKey:
        """The key that `cell_of` gives for this cell's record."""
        settings = (self.backend.name, self.encoding, self.scheme, self.optimisation, self.threads, self.device)
        return self.benchmark, self.size, *settings

    @property
    def source(self) -> Path:
        if self.copy:
            return self.copy
        name = Path((self.program or self.benchmark).format(top=self.top))
        if self.package:
            return Path(str(metadata.distribution(self.package).locate_file(self.package / name)))
        return self.folder / name.with_suffix(name.suffix or ".t2")

    def describe(self) -> Benchmark:
        is_own = self.folder.parent != SUITE_FOLDER
        constants: dict[str, Constant] = dict(self.constants)
        return Benchmark(self.benchmark, self.title, self.size, constants, self.width, self.cycles or None, is_own)

    def request(self) -> Request:
        """Returns the request that compiles this cell, without its inputs."""
        return Request(
            self.source,
            self.backend.name,
            self.encoding,
            self.scheme,
            EXACT if self.exact_widths else self.width,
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
                [self.folder / name for name in self.sources],
                secret_state=self.secret_state,
            ),
            **self.flags,
        )

    def case_at(self) -> str:
        """Returns the file and line of this cell's case."""
        return TomlFile.read(self.folder / MANIFEST).at(("case", self.case))

    def expectation(self, query: int = 0) -> "Expectation":
        """Returns seeded inputs, and every value that the benchmark's own reference expects of them."""
        from t2.bench.reference import expectation  # noqa: PLC0415 - NumPy is slow to load

        if self.copy_flip_flops and not self.copy:
            raise T2Error(f"no package ships {self.top}; give your copy with --copy FILE", "unsupported")
        # A design's reference is also told its file, its module and its cycles.
        design = {"source": self.source, "top": self.top, "cycles": self.cycles} if self.top else {}
        expected = expectation(self.folder / REFERENCE, {**self.constants, **design}, query)
        if not self.width or self.results == "exact":
            return expected
        fits = all(-(1 << self.width - 1) <= value < 1 << self.width for value in expected.values)
        if not fits and self.results == "fitting":
            raise T2Error(f"{self.case_at()}: the reference's result overflows {self.width} bits; raise `width`")
        return replace(expected, values=[value % (1 << self.width) for value in expected.values])

    def prepare(self) -> tuple[Request, list[int | float]]:
        """Returns the request with its inputs, and the values that it must print."""
        expected = self.expectation()
        return replace(self.request(), inputs=expected.inputs, samples=expected.samples), expected.values


def cells(folder: Path, preset: str, backends: list[Backend], optimisations: list[int]) -> list[Cell]:
    """Returns a benchmark's cells in a preset, each on one thread of the CPU."""
    found: dict[CellKey, Cell] = {}
    for case in read_cases(folder):
        settings = case.settings
        own = [
            Cell(
                folder,
                case.manifest.content["title"],
                case.size,
                backend,
                encoding,
                scheme,
                level,
                settings["constants"],
                settings["width"],
                settings.get("lanes"),
                {name: settings[name] for name in flags_for("manifest") if name in settings},
                through_files=PRESETS[preset].through_files,
                case=case.index,
                **{key: settings[key] for key in CELL_SETTINGS if key in settings},
            )
            for encoding, scheme, backend in (_targets(settings, preset, backends))
            if preset in settings["presets"]
            for level in _levels(settings, preset, optimisations)
        ]
        if own and own[0].queries > 1 and not own[0].through_files:
            raise case.error("queries", 'several `queries` run only through files; write presets = ["workloads"]')
        if own and not own[0].copy_flip_flops:
            _check_files(case, own[0])
        for cell in own:
            # Records are told apart by their size, so one of these two would hide the other.
            if replace(found.setdefault(cell.key, cell), case=cell.case) != cell:
                advice = 'make `size` name what differs, as in size = "n = {N}", or give each a `label`'
                raise case.error("size", f"two different cells have the size {cell.size!r}; {advice}")
    return list(found.values())


def _check_files(case: Case, cell: Cell) -> None:
    try:
        named = [("program", cell.source), *(("sources", cell.folder / name) for name in cell.sources)]
    except metadata.PackageNotFoundError:
        raise case.error("package", f"the Python package {cell.package!r} is not installed") from None
    except (LookupError, ValueError, AttributeError):
        raise case.error("program", "`program` must name a file, and only {top} may stand in braces") from None
    for setting, path in [*named, ("reference", cell.folder / REFERENCE)]:
        if not path.is_file():
            advice = "; name it so, or set `program`" * (setting == "program" and not cell.program)
            raise case.error(setting, f"this case needs the file {path}, which is missing{advice}")


def _levels(case: Settings, preset: str, wanted: list[int]) -> list[int]:
    """Returns the -O levels to run. A case may name its own, since at others the optimiser may drop what it times."""
    if "optimisations" in case:
        return [level for level in case["optimisations"] if level in wanted or not wanted]
    return wanted or list(PRESETS[preset].optimisations)


def _targets(case: Settings, preset: str, backends: list[Backend]) -> Iterator[tuple[str, str, Backend]]:
    # Lookup tables give the results of `bin`, so they run wherever it does.
    for encoding in case["encodings"] + ["lut"] * ("bin" in case["encodings"]):
        for backend in (each for each in backends if each.name in case.get("backends", [each.name])):
            for scheme in backend.encodings.get(encoding, []):
                is_left_out = scheme in backend.slow_schemes and preset in case.get("fast_only", [])
                if scheme in case.get("schemes", [scheme]) and not is_left_out:
                    yield encoding, scheme, backend

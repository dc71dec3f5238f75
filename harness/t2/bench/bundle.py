"""Writes the GPU bundle: a runner, the `gpu` preset's circuits, and a script that needs only Python."""

import json
import shutil
import tarfile
import tempfile
from pathlib import Path

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.bench.matrix import Selection
from t2.bench.suite import Cell
from t2.compiling.t2c import compile_program
from t2.runtime.checking import expected_values
from t2.runtime.run import blank_record
from t2.runtime.runner import Execution
from t2.toolchain import cuda
from t2.toolchain.build import ensure_built
from t2.toolchain.catalogue import all_backends

BACKEND = "tfhe"
PACKAGE = Path(__file__).parents[1]
# What the script imports. These need only the standard library.
MODULES = ("__init__", "runtime/checking", "base/errors", "base/gpus", "runtime/slots", "base/machine")
# The script's first part: every kind of gate, against a benchmark's own reference.
CHECKS = Selection("quick", backends=[BACKEND], encodings=["bin"], optimisations=[0, 2], devices=["gpu"])
CHECKED_BENCHMARKS = ("batcher_sort", "chi_squared", "crc32", "core_arithmetic")


def bundled_cells() -> dict[str, list[Cell]]:
    """`lut` is the faster encoding on the CPU, and so the fair one to compare with. On a GPU the two are the same."""
    benchmarks = Selection("gpu", backends=[BACKEND], encodings=["lut"]).cells()
    return {
        "checks": [cell for cell in CHECKS.cells() if cell.benchmark in CHECKED_BENCHMARKS],
        # The GPU's first, since a machine with few cores may run out of time.
        "benchmarks": sorted(benchmarks, key=lambda cell: cell.device != "gpu"),
    }


def _add_cell(archive: tarfile.TarFile, name: str, cell: Cell) -> None:
    request, expected = cell.prepare()
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        compiled = compile_program(request, Path(folder), "--reference")
        if expected_values(compiled.reference())[0] != expected:
            raise T2Error(f"{cell}: the reference interpreter differs from the benchmark's reference")
        record = blank_record(request, Execution()) | {"benchmark": cell.describe()}
        record["params"] |= compiled.client["params"]
        record |= {"circuit": compiled.client["circuit"], "seconds": {"compile": compiled.seconds}}
        Path(folder, "record.json").write_text(json.dumps(record))
        for file in ("record.json", "client.json", "reference.json", "server.jsonl"):
            archive.add(Path(folder, file), f"{name}/{file}")


def fill_bundle(runner: Path, cells: dict[str, list[Cell]], folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / "circuits.tar.xz").exists():
        raise T2Error(f"{folder} is not empty and holds no earlier bundle; name another folder")
    (folder / "t2").mkdir(parents=True, exist_ok=True)
    with tarfile.open(folder / "circuits.tar.xz", "w:xz", preset=2) as archive:
        for part, own in cells.items():
            for position, cell in enumerate(own):
                _add_cell(archive, f"{part}/{position:03}", cell)
    for module in MODULES:
        (folder / "t2" / module).parent.mkdir(exist_ok=True)
        shutil.copy(PACKAGE / f"{module}.py", folder / "t2" / f"{module}.py")
    shutil.copy(runner, folder / "runner")
    Path(shutil.copy(PACKAGE / "bench" / "bundle_script.py", folder / "run.py")).chmod(0o755)


def write_bundle(architecture: str, folder: Path) -> int:
    """Returns its size in bytes."""
    backend = all_backends()[BACKEND]
    runner = ensure_built(backend, architecture)
    say("t2: compiling the bundle's circuits")
    fill_bundle(runner, bundled_cells(), folder)
    (folder / "architecture").write_text(architecture)
    (folder / "cuda").write_text(str(cuda.major_version(backend)))
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

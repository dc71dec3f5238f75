"""Writes the GPU bundle: a runner, the `gpu` preset's circuits, and a script that needs only Python."""

import shutil
import tarfile
import tempfile
from pathlib import Path

import msgspec

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.bench.matrix import Selection
from t2.bench.suite import Cell
from t2.compiling.t2c import compile_program
from t2.formats.circuit import SERVER, Client
from t2.formats.report import Number
from t2.runtime.checking import expected_values, make_job
from t2.runtime.run import add_circuit, blank_record
from t2.runtime.runner import Execution
from t2.runtime.slots import by_print, join_outputs
from t2.toolchain import cuda
from t2.toolchain.build import ensure_built
from t2.toolchain.catalogue import all_backends

BACKEND = "tfhe"
PACKAGE = Path(__file__).parents[1]
# The modules that the script imports. They need only the standard library.
MODULES = ("__init__", "base/__init__", "base/errors", "base/gpus", "base/machine")
# The script first checks every kind of gate against a benchmark's own reference.
CHECKS = Selection("quick", backends=[BACKEND], encodings=["bin"], optimisations=[0, 2], devices=["gpu"])
CHECKED_BENCHMARKS = ("batcher_sort", "chi_squared", "crc32", "core_arithmetic")


def bundled_cells() -> dict[str, list[Cell]]:
    """Returns the cells to check and to time. Timings use `lut`, which beats `bin` on the CPU and ties on a GPU."""
    benchmarks = Selection("gpu", backends=[BACKEND], encodings=["lut"]).cells()
    return {
        "checks": [cell for cell in CHECKS.cells() if cell.benchmark in CHECKED_BENCHMARKS],
        # The GPU's cells come first, since a machine with few cores may run out of time.
        "benchmarks": sorted(benchmarks, key=lambda cell: cell.device != "gpu"),
    }


def _expected_slots(client: Client, values: list[Number]) -> list[list[int]]:
    """Gives the bit that each output ciphertext must decrypt to, so that the script needs no knowledge of layouts."""
    widths = (event.width for event in client.events for _ in range(event.count))
    bits = (int(value) >> bit & 1 for value, width in zip(values, widths, strict=True) for bit in range(width))
    slots = [[0] * len(read) for read in client.outputs]
    for reading, bit in zip(client.readings, bits, strict=True):
        if isinstance(reading, tuple):
            slots[reading[0]][reading[1]] = bit
    if join_outputs(client, [list(read) for read in slots]) != values:
        raise T2Error("the circuit's public outputs differ from the reference interpreter's")
    return slots


def _add_cell(archive: tarfile.TarFile, name: str, cell: Cell) -> None:
    request, expected = cell.prepare()
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        compiled = compile_program(request, Path(folder), "--reference")
        client, reference = compiled.client, compiled.reference()
        if expected_values(reference)[0] != expected:
            raise T2Error(f"{cell}: the reference interpreter differs from the benchmark's reference")
        record = blank_record(request, Execution(), cell.describe())
        add_circuit(record, compiled)
        files = {
            "record.json": record.as_json(),
            "job.json": make_job(client, reference),
            "expected.json": {"slots": _expected_slots(client, expected), "outputs": by_print(client, expected)},
        }
        for file, content in files.items():
            Path(folder, file).write_bytes(msgspec.json.encode(content))
        for file in (*files, SERVER):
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
    """Writes the bundle into `folder`, and returns its size in bytes."""
    backend = all_backends()[BACKEND]
    runner = ensure_built(backend, architecture)
    say("t2: compiling the bundle's circuits")
    fill_bundle(runner, bundled_cells(), folder)
    (folder / "architecture").write_text(architecture)
    (folder / "cuda").write_text(str(cuda.major_version(backend)))
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

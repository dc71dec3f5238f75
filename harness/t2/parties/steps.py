"""Has a runner take one step through files, once for each residue."""

import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from t2.base.errors import T2Error
from t2.base.process import limits_in_force
from t2.formats.circuit import CLIENT, Client
from t2.formats.envelope import Label, extract_section, new_section
from t2.formats.job import Job, Result
from t2.parties.circuit_files import CircuitFiles, damage_in
from t2.runtime.residues import combined
from t2.runtime.runner import Execution, RefusedFileError, execute
from t2.toolchain.build import runner_for

KEY_FILES = ("secret", "public", "encrypt")


def spent(result: Path, reason: str) -> T2Error:
    return T2Error(
        f"{result} would decrypt to wrong values: {reason}. Check that the server ran this circuit, unchanged, with "
        "these keys; if it did, make new keys and start again. Do not tell an untrusted server that this failed"
    )


def explained(refusal: RefusedFileError, path: Path, circuit: CircuitFiles) -> T2Error:
    if refusal.file in KEY_FILES:
        return T2Error(
            f"wrong keys: {path} does not fit {circuit.folder}: {refusal.reason}. "
            "Use the keys that `t2 keygen` made for this circuit"
        )
    if "budget" in refusal.reason:
        return spent(path, refusal.reason)
    return T2Error(f"{path} does not fit {circuit.folder}: {refusal.reason}")


@contextmanager
def files_of_part(
    circuit: CircuitFiles,
    index: int,
    folder: Path,
    files: dict[str, Path],
    written: Collection[str],
    read_in_place: Collection[str] = (),
) -> Iterator[None]:
    """Gives a runner's folder one residue's part of each file. What it adds to those `written` becomes that part."""
    has_sections = bool(circuit.client.residues)
    with ExitStack() as sections:
        for name, path in files.items():
            (folder / name).unlink(missing_ok=True)
            if has_sections and name not in written and name not in read_in_place:
                extract_section(path, index, folder / name)
            else:
                (folder / name).symlink_to(path.resolve())
            if has_sections and name in written:
                sections.enter_context(new_section(path))
        try:
            yield
        except RefusedFileError as refusal:
            raise explained(refusal, files[refusal.file], circuit) from None


def runner_of(circuit: CircuitFiles, device: str = "cpu") -> Path:
    return runner_for(circuit.backend, device)


def take_step(
    circuit: CircuitFiles,
    step: str,
    keys: Label,
    make_job: Callable[[int, Client, Path], Job],
    files: dict[str, Path],
    written: Collection[str],
    threads: int = 1,
) -> Result:
    """`make_job` gets the number of a residue, its part of the circuit, and the runner's folder."""
    runner, results = runner_of(circuit), []
    for index, part in enumerate(circuit.client.parts()):
        with tempfile.TemporaryDirectory(prefix="t2-") as folder:
            with damage_in(circuit.folder / CLIENT):
                job = replace(make_job(index, part, Path(folder)), step=step, file_format=keys.format)
            with files_of_part(circuit, index, Path(folder), files, written):
                results.append(execute(runner, Path(folder), job, Execution(threads), limits_in_force()))
    return combined(results)

"""What `t2 compile` writes: the circuit's files, and a project of source code, an adapter and a Makefile."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec

from t2.base.drafts import drafting
from t2.base.errors import BackendUnavailableError, T2Error
from t2.base.overwriting import refuse_to_replace
from t2.compiling.models import WEIGHTS, write_weights
from t2.compiling.t2c import Compiled
from t2.formats.circuit import (
    CLIENT,
    KEY_HOLDER,
    SERVER,
    Client,
    Declaration,
    NumberFormat,
    checksum_of,
    digest_of,
    number,
)
from t2.inputs.files import Inputs, read_inputs
from t2.project.source_code import BANNER, LANGUAGES, Circuit, main_function, parts, source_file
from t2.toolchain.build import require_library, source_files, workshop
from t2.toolchain.catalogue import BACKENDS_FOLDER, WORD_ENCODINGS, Backend, all_backends, libraries

WIDEST_WORD = 128
WIDEST_INTEGER = 64
# The one input of a program that declares none.
LITERALS = "literals"
# The runner's own entry point and scheduler, which the generated code replaces.
RUNNER_ONLY = {"main", "exchange", "executor", "schedule", "weighted_sums", "engine", "gpu", "backend"}
# A project keeps its keys and ciphertexts in memory, and has one party. The C++ adapters still need their packing.cpp.
RUNNER_ONLY |= {"packing.go", "packed_keys", "packed_ciphertexts", "seeded_keys", "seeds", "sources"}
RUNNER_ONLY |= {"public_encryption", "batches", "payload", "seeded", "parallel"}

# Paths reach the shell through its environment, so that it runs no part of a folder's name.
BUILD = {
    "cmake": """\
\tcmake -S {backend} -B build -C library.cmake -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS=-march=native >&2
\tcmake --build build --parallel $$(nproc) >&2""",
    "go": "\tcd {backend} && go build -buildvcs=false -o ../build/runner .",
    # The copy spares building TFHE-rs again. Cargo goes by times, so the project's own sources are made newer than it.
    "cargo": """\
\tif [ ! -d "$$CARGO_TARGET_DIR" ] && [ -d "$$(cat built-crates)" ]; then \\
\t  mkdir -p "$$CARGO_TARGET_DIR" && cp -a "$$(cat built-crates)" "$$CARGO_TARGET_DIR/release"; \\
\t  touch {backend}/src/*; \\
\tfi
\tcd {backend} && RUSTFLAGS="-C target-cpu=native" cargo build --release --locked --target-dir "$$CARGO_TARGET_DIR"
\tmkdir -p build && cp "$$CARGO_TARGET_DIR/release/runner" build/""",
}
MAKEFILE = """\
# `make run` builds the program, then makes keys, encrypts INPUT, evaluates on one thread, decrypts and prints.
INPUT ?= inputs.json
CARGO_TARGET_DIR ?= $(CURDIR)/build/cargo
export INPUT CARGO_TARGET_DIR
.PHONY: all run
.SILENT:

all:
{build}

run: all
\tOMP_NUM_THREADS=1 build/runner "$$INPUT"
"""
MAKEFILE_OF_STEPS = """\
# `make run` has T2 make keys, encrypt INPUT, evaluate on one thread, decrypt and print.
INPUT ?= inputs.json
T2 ?= t2
export INPUT T2
.PHONY: all run
.SILENT:

all:

run:
\twork=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \\
\t"$$T2" keygen . --keys "$$work" && \\
\tif [ "$$INPUT" = inputs.json ]; then set --; else set -- --input "$$INPUT"; fi && \\
\t"$$T2" encrypt . --keys "$$work" "$$@" -o "$$work/query" && \\
\t"$$T2" eval . --keys "$$work" --threads 1 "$$work/query" -o "$$work/reply" && \\
\t"$$T2" decrypt . --keys "$$work" "$$work/reply"
"""


def _code_folder(backend: Backend, folder: Path) -> Path:
    places = {"cmake": folder / "program", "go": folder / backend.name, "cargo": folder / backend.name / "src"}
    return places[backend.toolchain]


def _why_no_project(client: Client) -> str | None:
    params = client.params
    if not all_backends()[params.backend].encrypts:
        return f"{params.backend} is no library"
    if client.parties:
        return "a project has one party, with no state, no --flood and no --inputs-like"
    if client.residues:
        return "its integers are split into residues, so its Makefile calls t2"
    if params.device != "cpu":
        return "a project runs on the CPU"
    bounds = (
        number(end or 0)
        for each in client.declarations
        if each.first_secret is not None
        for end in (each.low, each.high)
    )
    if params.encoding == "int" and any(abs(bound) >= 1 << WIDEST_INTEGER for bound in bounds):
        return f"a project's integers have at most {WIDEST_INTEGER} bits"
    widths = [event.width for event in client.events]
    widths += [
        int(number(declared.high or 0)).bit_length()
        for declared in client.declarations
        if params.encoding in WORD_ENCODINGS and declared.first_secret is not None
    ]
    return f"a project's words have at most {WIDEST_WORD} bits" if max(widths, default=0) > WIDEST_WORD else None


def project_files(folder: Path) -> list[Path]:
    """Lists the files that a project for any library may replace or remove in a folder, except inputs.json."""
    files = [folder / name for name in (CLIENT, SERVER, "Makefile", "library.cmake", "built-crates")]
    for backend in libraries():
        code, suffix = _code_folder(backend, folder), LANGUAGES[backend.toolchain].suffix
        files += [folder / path for path in source_files(backend)]
        files += [code / f"main{suffix}", *code.resolve().glob(f"part[0-9]*{suffix}")]
    return files


def single_file(compiled: Compiled, program: Path) -> Path | None:
    """Returns the path at which the original T2 put the whole circuit, or None if the circuit gets no project."""
    if _why_no_project(compiled.client):
        return None
    return program.with_suffix(LANGUAGES[all_backends()[compiled.client.params.backend].toolchain].suffix)


def require_room(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / SERVER).exists():
        raise T2Error(f"{folder} is not empty and holds no earlier project; name another folder")


def write_circuit(compiled: Compiled, number_format: NumberFormat, folder: Path, read: Sequence[Path] = ()) -> None:
    """Writes the files that the parties need, unless that or a project would change one of the files in `read`."""
    client, secrets = _client_side(compiled, number_format)
    stored = folder.resolve() / "inputs.json"
    # Compiling again from a project's own inputs.json leaves it as it is.
    stores_secrets = not stored.exists() or (bool(secrets) and not _holds(stored, secrets))
    refuse_to_replace(read, project_files(folder) + [folder / stored.name] * stores_secrets, "-o")
    refuse_to_replace(read, [folder / WEIGHTS] * bool(compiled.model), "-o")
    require_room(folder)
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(compiled.folder / SERVER, folder)
    client["digest"] = digest_of(client, folder)
    _write_json(client | {"checksum": checksum_of(client)}, folder / CLIENT)
    if compiled.model:
        write_weights(compiled.model, folder / WEIGHTS)
    if stores_secrets:
        with drafting(stored, 0o600) as draft:
            _write_json(secrets, draft)
    elif secrets:
        stored.chmod(0o600)


def write_folder(
    compiled: Compiled, program: Path, number_format: NumberFormat, folder: Path, read: Sequence[Path] = ()
) -> str | None:
    """Writes the circuit's files, and a project around them. Returns why there is no project, if there is none."""
    write_circuit(compiled, number_format, folder, read)
    if obstacle := _why_no_project(compiled.client):
        # An earlier project's Makefile would run its old code on this circuit's inputs.
        (folder / "Makefile").unlink(missing_ok=True)
        _remove_generated_code(folder)
        if compiled.client.residues and not compiled.client.parties:
            (folder / "Makefile").write_text(MAKEFILE_OF_STEPS)
    else:
        _write_project(compiled, program, folder)
    return obstacle


def _remove_generated_code(folder: Path) -> None:
    """Removes an earlier project's code, which may quote values that have since become the server's own."""
    for path in filter(Path.is_file, project_files(folder)):
        with path.open("rb") as file:
            if file.read(len(BANNER)) == BANNER.encode():
                path.unlink()


def stored_inputs(folder: Path) -> Inputs:
    """Returns the secrets that were known when compiling."""
    return read_inputs([str(folder / "inputs.json")]) if (folder / "inputs.json").exists() else {}


def _write_project(compiled: Compiled, program: Path, folder: Path) -> None:
    client = compiled.client
    backend = all_backends()[client.params.backend]
    code = _code_folder(backend, folder)
    code.mkdir(parents=True, exist_ok=True)
    for path in source_files(backend):
        if RUNNER_ONLY.isdisjoint((path.stem, path.name)):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(BACKENDS_FOLDER / path, folder / path)
    (folder / "Makefile").write_text(MAKEFILE.format(build=BUILD[backend.toolchain].format(backend=backend.name)))
    if backend.toolchain == "cmake":
        (folder / "library.cmake").write_text(_library_settings(backend))
    if backend.toolchain == "cargo":
        (folder / "built-crates").write_bytes(os.fsencode(workshop(backend) / "work" / "release"))

    language = LANGUAGES[backend.toolchain]
    for stale in code.glob(f"part[0-9]*{language.suffix}"):
        stale.unlink()
    files = dict(parts(Circuit.read(compiled.folder, client.params.scheme), language, program))
    files["main"] = main_function(language, list(files), declare=True)
    for name, text in files.items():
        (code / name).with_suffix(language.suffix).write_text(source_file(language, program, text), "utf-8")


def write_single_file(compiled: Compiled, program: Path) -> Path:
    """Writes the whole circuit as one source file beside its program."""
    params = compiled.client.params
    language = LANGUAGES[all_backends()[params.backend].toolchain]
    path = program.with_suffix(language.suffix)
    if path.exists() and not path.read_bytes().startswith(BANNER.encode()):
        raise T2Error(f"{path} exists and was not generated by this compiler; move it first")
    functions = dict(parts(Circuit.read(compiled.folder, params.scheme), language, program))
    text = "\n".join([*functions.values(), main_function(language, list(functions), declare=False)])
    path.write_text(source_file(language, program, text), "utf-8")
    return path


def _write_json(value: object, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines([msgspec.json.encode(value), b"\n"])


def _holds(path: Path, value: object) -> bool:
    try:
        return bool(json.loads(path.read_bytes()) == value)
    except (ValueError, RecursionError):
        return False


def _client_side(compiled: Compiled, number_format: NumberFormat) -> tuple[dict[str, object], Inputs]:
    """Gives what client.json holds but for its digest, and what inputs.json holds."""
    client = compiled.client_json() | {"print": msgspec.to_builtins(number_format)}
    if not (compiled.folder / "reference.json").exists():
        return client, {}
    secrets, declarations = compiled.reference().secrets, compiled.client.declarations
    if not declarations:
        declarations = [Declaration(LITERALS, [len(secrets)], lanes=0, first_secret=0)]
        client["declarations"] = msgspec.to_builtins(declarations)
    inputs = {
        declared.name: _nest(
            islice(secrets, declared.first_secret, None), declared.shape + [declared.lanes] * (declared.lanes > 0)
        )
        for declared in declarations
        if declared.first_secret is not None and declared.owner == KEY_HOLDER and not declared.state
    }
    return client, inputs


def _nest(values: Iterator[object], shape: list[int]) -> object:
    if len(shape) == 1:
        return list(islice(values, shape[0]))
    return [_nest(values, shape[1:]) for _ in range(shape[0])] if shape else next(values)


def _library_settings(backend: Backend) -> str:
    try:
        packages = require_library(backend) or ""
    except BackendUnavailableError:
        packages = ""
    quoted = str(packages).replace("\\", "\\\\").replace('"', '\\"').replace("$", "\\$")
    return (
        f"# Where {backend.title} was unpacked. Make it empty to use an installed copy, through CMAKE_PREFIX_PATH.\n"
        f'set(T2_PACKAGES "{quoted}" CACHE PATH "" FORCE)\n'
    )

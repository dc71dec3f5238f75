"""Runs each of a runner's four steps by itself, through files, so that client and server can be apart."""

import fcntl
import os
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from t2.base.errors import T2Error
from t2.base.process import Limits
from t2.base.progress import say
from t2.compiling.t2c import checked_secrets
from t2.formats.circuit import CLIENT, SERVER, WrittenNumber
from t2.formats.envelope import (
    INPUTS,
    PUBLIC_KEYS,
    RESULT,
    SECRET_KEY,
    Label,
    append_section,
    extract_section,
    verify,
    writing,
)
from t2.formats.job import Result
from t2.formats.report import Number
from t2.inputs.files import Inputs
from t2.parties.circuit_files import CircuitFiles, damage_in
from t2.project.folder import LITERALS, stored_inputs
from t2.runtime.checking import job_for, timers_of
from t2.runtime.printing import unprepared_constants
from t2.runtime.residues import combined
from t2.runtime.runner import Execution, RefusedFileError, execute
from t2.runtime.slots import by_print, join_outputs, place_secrets
from t2.toolchain.build import runner_for

# The path of each key file within a folder of keys.
PLACES = {SECRET_KEY: Path("secret", "key"), PUBLIC_KEYS: Path("public", "keys")}


def _spent(result: Path, reason: str) -> T2Error:
    return T2Error(
        f"{result} would decrypt to wrong values: {reason}. Check that the server ran this circuit, unchanged, with "
        "these keys; if it did, make new keys and start again. Do not tell an untrusted server that this failed"
    )


def _take_step(
    circuit: CircuitFiles, step: str, files: dict[str, Path], threads: int, secrets: Sequence[WrittenNumber] = ()
) -> Result:
    device = circuit.client.params.device if step == "eval" else "cpu"
    runner = runner_for(circuit.backend, device)
    written = files.keys() if step == "keygen" else files.keys() & {"out"}
    has_sections, results = bool(circuit.client.residues), []
    with circuit.parts() as parts:
        for index, (client, server) in enumerate(parts):
            with damage_in(circuit.folder / CLIENT):
                job = replace(job_for(client, place_secrets(client, secrets) if step == "encrypt" else []), step=step)
            if "in" in files:
                job.ciphertexts = len(client.inputs if step == "eval" else client.outputs)
            with tempfile.TemporaryDirectory(prefix="t2-") as folder:
                Path(folder, SERVER).symlink_to(server.resolve())
                for name, path in files.items():
                    if has_sections:
                        extract_section(path, None if name in written else index, Path(folder, name))
                    else:
                        Path(folder, name).symlink_to(path.resolve())
                try:
                    results.append(execute(runner, Path(folder), job, Execution(threads), Limits()))
                except RefusedFileError as refusal:
                    raise _explained(refusal, files[refusal.file], circuit) from None
                for name in written if has_sections else ():
                    append_section(files[name], Path(folder, name))
    return combined(results)


def _explained(refusal: RefusedFileError, path: Path, circuit: CircuitFiles) -> T2Error:
    if refusal.file == "in":
        return _spent(path, refusal.reason)
    return T2Error(
        f"wrong keys: {path} does not fit {circuit.folder}: {refusal.reason}. "
        "Use the keys that `t2 keygen` made for this circuit"
    )


def _open_keys(keys: Path, kind: str, circuit: CircuitFiles) -> tuple[Path, Label]:
    """Finds and checks a key file. `keys` may name the whole set, its secret or public folder, or the file."""
    place = PLACES[kind]
    path = next((path for path in (keys / place, keys / place.name, keys) if path.is_file()), None)
    if path is None:
        if kind == SECRET_KEY and any((keys / part).is_file() for part in ("keys", PLACES[PUBLIC_KEYS])):
            raise T2Error(f"{keys} holds only public keys; this step needs the secret key, which is in KEYS/{place}")
        raise T2Error(f"{keys} does not hold {kind}; `t2 keygen` writes KEYS/{place}")
    label = verify(path, kind)
    if label.circuit != circuit.digest:
        raise T2Error(f"wrong circuit: the keys in {keys} were made for another circuit than {circuit.folder}")
    return path, label


def _check_ciphertexts(path: Path, kind: str, circuit: CircuitFiles, keys: Path, keys_label: Label) -> None:
    label = verify(path, kind)
    if label.circuit != circuit.digest:
        raise T2Error(f"wrong circuit: {path} was made for another circuit than {circuit.folder}")
    if label.key_set != keys_label.key_set:
        raise T2Error(f"wrong keys: {path} is encrypted under another key set than the one in {keys}")


@contextmanager
def _alone_in(keys: Path) -> Iterator[None]:
    keys.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(keys, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def generate_keys(circuit: CircuitFiles, keys: Path, threads: int, *, force: bool) -> tuple[Path, Path]:
    """Makes the keys, and returns the files of the secret key and of the public ones."""
    secret, public = keys / PLACES[SECRET_KEY], keys / PLACES[PUBLIC_KEYS]
    with _alone_in(keys):
        if not force and (secret.exists() or public.exists()):
            raise T2Error(f"{keys} already holds keys; --force replaces them, and all that they encrypted is then lost")
        public.parent.mkdir(exist_ok=True)
        secret.parent.mkdir(0o700, exist_ok=True)
        secret.parent.chmod(0o700)
        label = Label(kind=SECRET_KEY, circuit=circuit.digest, key_set=uuid.uuid4().hex)
        # The old secret key is replaced last.
        with writing(secret, label) as secret_draft, writing(public, replace(label, kind=PUBLIC_KEYS)) as public_draft:
            _take_step(circuit, "keygen", {"secret": secret_draft, "public": public_draft}, threads)
    return secret, public


def _secrets(circuit: CircuitFiles, inputs: Inputs | None) -> Sequence[WrittenNumber]:
    """Returns the secrets to encrypt: those in `inputs`, or else those that were known when compiling."""
    if all(declared.low is not None for declared in circuit.client.declarations):
        return checked_secrets(circuit.folder / CLIENT, stored_inputs(circuit.folder) if inputs is None else inputs)
    if inputs:
        raise T2Error("this program declares no inputs, and its secrets are its literals; leave out --input")
    if LITERALS not in (stored := stored_inputs(circuit.folder)):
        raise T2Error(f"this program's secrets are its literals, and {circuit.folder} lacks them; compile it again")
    return list(stored[LITERALS])


def encrypt(circuit: CircuitFiles, keys: Path, inputs: Inputs | None, out: Path) -> None:
    secret, label = _open_keys(keys, SECRET_KEY, circuit)
    with damage_in(circuit.folder / CLIENT):
        secrets = _secrets(circuit, inputs)
    with writing(out, replace(label, kind=INPUTS)) as draft:
        _take_step(circuit, "encrypt", {"secret": secret, "out": draft}, 1, secrets)


def evaluate(circuit: CircuitFiles, keys: Path, given: Path, out: Path, threads: int) -> tuple[float, list[float]]:
    """Evaluates the circuit, and returns the seconds that it took and those of each of the program's timers."""
    public, label = _open_keys(keys, PUBLIC_KEYS, circuit)
    _check_ciphertexts(given, INPUTS, circuit, keys, label)
    circuit.check_operations()
    with writing(out, replace(label, kind=RESULT)) as draft:
        files = {"public": public, "in": given, "out": draft}
        result = _take_step(circuit, "eval", files, threads)
    if count := result.unprepared_constants:
        say(f"t2: note: {unprepared_constants(count)}")
    with damage_in(circuit.folder / CLIENT):
        return result.samples[0], timers_of(circuit.client, result.barriers, result.samples[0])


def _check_digits(outputs: list[list[float]], digit_bits: int, result: Path) -> None:
    """Raises unless each slot read is near a digit, as `radix` leaves it. A runner cannot see CKKS's noise itself."""
    for position, slots in enumerate(outputs, 1):
        if not all(0 <= round(slot) < 1 << digit_bits and abs(slot - round(slot)) <= 1 / 4 for slot in slots):
            raise _spent(result, f"the noise budget of ciphertext {position} is spent")


def decrypt(circuit: CircuitFiles, keys: Path, given: Path) -> list[list[Number]]:
    """Returns one list of values for each print. Raises if noise has visibly reached the values."""
    secret, label = _open_keys(keys, SECRET_KEY, circuit)
    _check_ciphertexts(given, RESULT, circuit, keys, label)
    files = {"secret": secret, "in": given}
    result = _take_step(circuit, "decrypt", files, 1)
    with damage_in(circuit.folder / CLIENT):
        if circuit.client.params.look_up:
            _check_digits(result.outputs, circuit.client.params.digit_bits, given)
        return by_print(circuit.client, join_outputs(circuit.client, result.outputs))

"""The client's and the server's subcommands. Each returns the exit status."""

from argparse import Namespace
from pathlib import Path

from t2.base.machine import cores
from t2.base.overwriting import refuse_to_replace
from t2.base.progress import say
from t2.base.wording import byte_count, duration
from t2.cli.arguments import DONE, given_inputs, input_paths
from t2.formats.circuit import CLIENT, SERVER, NumberFormat
from t2.parties import outsourcing
from t2.parties.circuit_files import CircuitFiles, damage_in, open_circuit
from t2.project.folder import stored_inputs
from t2.runtime import printing


def _open(arguments: Namespace) -> CircuitFiles:
    circuit = open_circuit(arguments.circuit)
    if circuit.client.params.insecure or not circuit.backend.encrypts:
        say("t2: warning: this circuit is for tests, and its parameters protect nothing")
    return circuit


def _circuit_paths(arguments: Namespace) -> list[Path]:
    """Lists the circuit's files. Keys and ciphertexts are left out, since their labels already protect them."""
    return [arguments.circuit / name for name in (CLIENT, SERVER, "inputs.json")]


def _size(path: Path) -> str:
    return f"{path} ({byte_count(path.stat().st_size)})"


def keygen(arguments: Namespace) -> int:
    written = [arguments.keys / place for place in outsourcing.PLACES.values()]
    refuse_to_replace(_circuit_paths(arguments), written, "--keys")
    circuit = _open(arguments)
    secret, public = outsourcing.generate_keys(circuit, arguments.keys, cores(), force=arguments.force)
    say(f"t2: keep {secret} to yourself; the server needs only {CLIENT}, {SERVER} and {_size(public)}")
    if any(stored_inputs(circuit.folder).values()):
        say(f"t2: warning: {circuit.folder} also holds the secrets that were known when compiling")
    return DONE


def encrypt(arguments: Namespace) -> int:
    files = input_paths(arguments)
    refuse_to_replace([*_circuit_paths(arguments), *files], [arguments.out], "-o")
    inputs = given_inputs(arguments) if files else None
    outsourcing.encrypt(_open(arguments), arguments.keys, inputs, arguments.out)
    say(f"t2: wrote {_size(arguments.out)}")
    return DONE


def evaluate(arguments: Namespace) -> int:
    refuse_to_replace(_circuit_paths(arguments), [arguments.out], "-o")
    seconds, timers = outsourcing.evaluate(
        _open(arguments), arguments.keys, arguments.ciphertexts, arguments.out, arguments.threads or cores()
    )
    for timer in timers:
        print(printing.timer_line(timer))
    say(f"t2: evaluated in {duration(seconds)}, and wrote {_size(arguments.out)}")
    return DONE


def decrypt(arguments: Namespace) -> int:
    circuit = _open(arguments)
    outputs = outsourcing.decrypt(circuit, arguments.keys, arguments.result)
    with damage_in(circuit.folder / CLIENT):
        compiled = circuit.client.number_format
        decimals = compiled.decimals if arguments.digits is None else arguments.digits
        number_format = NumberFormat(compiled.bits or arguments.printbin, decimals)
        prints = [event for event in circuit.client.events if not event.time]
        lines = list(printing.output_lines(prints, outputs, [], number_format))
    for line in lines:
        print(line)
    if circuit.client.params.encoding == "fp":
        say("t2: do not show these values to the server: the noise in a CKKS decryption reveals the secret key")
    return DONE

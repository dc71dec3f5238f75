"""The client's and the server's subcommands. Each returns the exit status."""

from argparse import Namespace
from pathlib import Path

from t2.base.machine import cores
from t2.base.overwriting import refuse_to_replace
from t2.base.progress import say
from t2.cli.commands import DONE, given_inputs, input_paths
from t2.parties import outsourcing
from t2.parties.circuit_files import CLIENT, SERVER, CircuitFiles, damage_in, open_circuit
from t2.project.folder import stored_inputs
from t2.runtime import printing
from t2_plots.style import byte_count, duration


def _open(arguments: Namespace) -> CircuitFiles:
    circuit = open_circuit(arguments.circuit)
    if circuit.client["params"]["insecure"] or not circuit.backend.encrypts:
        say("t2: warning: this circuit is for tests, and its parameters protect nothing")
    return circuit


def _circuit_paths(arguments: Namespace) -> list[Path]:
    """Keys and ciphertexts are not among these: the label of each keeps a file of another kind from replacing it."""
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
        compiled = printing.NumberFormat(**circuit.client.get("print", {}))
        digits = compiled.digits if arguments.digits is None else arguments.digits
        number_format = printing.NumberFormat(compiled.bits or arguments.printbin, digits)
        prints = [event for event in circuit.client["events"] if "time" not in event]
        lines = list(printing.output_lines(prints, outputs, [], number_format))
    for line in lines:
        print(line)
    if circuit.client["params"].get("encoding") == "fp":
        say("t2: do not show these values to the server: the noise in a CKKS decryption reveals the secret key")
    return DONE

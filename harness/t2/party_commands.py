"""The client's and the server's subcommands. Each returns the exit status."""

from argparse import Namespace
from pathlib import Path

from t2 import outsourcing, printing
from t2.circuit_files import CLIENT, SERVER, CircuitFiles, damage_in, open_circuit
from t2.commands import DONE, given_inputs
from t2.errors import T2Error
from t2.machine import cores
from t2.progress import say
from t2.project import stored_inputs
from t2_plots.style import byte_count, duration


def _open(arguments: Namespace) -> CircuitFiles:
    circuit = open_circuit(arguments.circuit)
    if circuit.client["params"]["insecure"] or not circuit.backend.encrypts:
        say("t2: warning: this circuit is for tests, and its parameters protect nothing")
    return circuit


def _check_output(arguments: Namespace, *others: str | Path | None) -> None:
    read = [arguments.circuit / name for name in (CLIENT, SERVER, "inputs.json")] + [Path(p) for p in others if p]
    if any(path.resolve() == arguments.out.resolve() for path in read):
        raise T2Error(f"-o {arguments.out} would replace a file that this command reads")


def _size(path: Path) -> str:
    return f"{path} ({byte_count(path.stat().st_size)})"


def keygen(arguments: Namespace) -> int:
    circuit = _open(arguments)
    secret, public = outsourcing.generate_keys(circuit, arguments.keys, cores(), force=arguments.force)
    say(f"t2: keep {secret} to yourself; the server needs only {CLIENT}, {SERVER} and {_size(public)}")
    if any(stored_inputs(circuit.folder).values()):
        say(f"t2: warning: {circuit.folder} also holds the secrets that were known when compiling")
    return DONE


def encrypt(arguments: Namespace) -> int:
    files = [*arguments.input, arguments.public_tape, arguments.private_tape]
    _check_output(arguments, *files, *(named.partition("=")[2] for named in arguments.input))
    inputs = given_inputs(arguments) if any(files) else None
    outsourcing.encrypt(_open(arguments), arguments.keys, inputs, arguments.out)
    say(f"t2: wrote {_size(arguments.out)}")
    return DONE


def evaluate(arguments: Namespace) -> int:
    _check_output(arguments)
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

"""Calls t2c."""

import re
import tempfile
import time
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from t2.base.errors import T2Error
from t2.base.machine import installed_program
from t2.base.process import Limits, supervise
from t2.base.progress import progress_bar, say_once
from t2.compiling.given_keys import GivenKeys
from t2.compiling.models import DEEPER_BACKEND, SOURCE, model_of, translated_request, weights_of
from t2.compiling.prices import predicted_seconds
from t2.compiling.request import Request
from t2.compiling.verilog import Design, is_verilog, write_netlist
from t2.formats.circuit import CLIENT, KEY_HOLDER, Client, Failure, Meaning, Reference, number
from t2.formats.report import Number
from t2.inputs.files import Inputs, write_for_compiler

if TYPE_CHECKING:
    from t2.models.translate import Model


@dataclass(frozen=True)
class Compiled:
    folder: Path
    client: Client
    seconds: float
    # Where the program is a model, these hold its translation, and its weights as the server's inputs.
    model: "Model | None" = None
    server_inputs: Inputs = field(default_factory=dict)

    def reference(self) -> Reference:
        return msgspec.json.decode((self.folder / "reference.json").read_bytes(), type=Reference)

    def client_json(self) -> dict[str, object]:
        """Gives client.json whole, as t2c wrote it, with the predicted time added."""
        # The inputs can take hundreds of megabytes, so they are not decoded a second time.
        known = msgspec.to_builtins({"circuit": self.client.circuit, "inputs": self.client.inputs})
        parts = msgspec.json.decode((self.folder / CLIENT).read_bytes(), type=dict[str, msgspec.Raw])
        whole = {name: known[name] if name in known else msgspec.json.decode(part) for name, part in parts.items()}
        return whole | ({"model": msgspec.to_builtins(self.client.model)} if self.client.model else {})


def _call_t2c(flags: Sequence[str], program: Path, inputs: Inputs, folder: Path, limits: Limits) -> str:
    """Runs t2c, and returns its warnings."""
    write_for_compiler(inputs, folder / "inputs.json")
    files = ["--inputs", folder / "inputs.json", "-o", folder, "--", program]
    command = [installed_program("t2", "t2c"), "--progress", *flags, *files]
    with progress_bar("compiling") as bar:

        def follow(stage: str) -> None:
            bar.set_description_str(f"compiling: {stage.strip()}", refresh=False)

        ending = supervise(list(map(str, command)), limits, follow, lambda: bar.update(0))
    if (failure_file := folder / "failure.json").exists():
        failure = msgspec.json.decode(failure_file.read_bytes(), type=Failure)
        raise T2Error(failure.reason, failure.status, shown=ending.messages)
    if ending.status != 0:
        faults = (line for line in ending.messages.splitlines() if not re.match(r"note: | |.*: warning: ", line))
        reason = next(faults, f"the compiler stopped: {ending.describe()}")
        raise T2Error(
            reason.removeprefix("t2c: error: "),
            "out_of_memory" if ending.messages.endswith("t2c: error: out of memory") else "error",
        )
    return ending.messages


def _call_compiler(request: Request, folder: Path, extra_flags: Sequence[str], limits: Limits) -> str:
    flags, warnings = [*request.flags(), *extra_flags], ""
    if request.samples is not None:
        write_for_compiler(request.samples, folder / "samples.json")
        flags += ["--samples", str(folder / "samples.json")]
    if is_verilog(request.program):
        netlist = folder / "netlist.json"
        warnings = write_netlist(
            request.program, request.design, request.defines, netlist, limits, size_limits=request.limits
        )
        flags += ["--netlist", str(netlist)]
    elif request.design != Design():
        raise T2Error("--top, --cycles and the like are for Verilog, in a .v or .sv file")
    return f"{warnings}\n{_call_t2c(flags, request.program, request.inputs, folder, limits)}".strip()


def _call_on_model(request: Request, model: "Model", folder: Path, extra_flags: Sequence[str], limits: Limits) -> str:
    def renamed(message: str) -> str:
        return message.replace(str(folder / SOURCE), f"{request.program} (as T2DSL)")

    try:
        return renamed(_call_compiler(translated_request(request, model, folder), folder, extra_flags, limits))
    except T2Error as error:
        is_free = not (request.backend or request.capabilities or model.translation.interface.scores)
        if error.status != "infeasible" or not is_free:
            raise T2Error(renamed(error.reason), error.status, renamed(error.shown)) from None
    (folder / "failure.json").unlink()
    warnings = _call_on_model(replace(request, backend=DEEPER_BACKEND), model, folder, extra_flags, limits)
    return f"t2: note: the model is too deep for the usual library, so it runs on {DEEPER_BACKEND}\n{warnings}".strip()


def _call(request: Request, folder: Path, extra_flags: Sequence[str], limits: Limits) -> tuple[str, "Model | None"]:
    """Compiles any kind of program. Returns the warnings, and the model if it is one."""
    if model := model_of(request):
        return _call_on_model(request, model, folder, extra_flags, limits), model
    return _call_compiler(request, folder, extra_flags, limits), None


class _Declared(msgspec.Struct):
    declarations: msgspec.Raw


def checked_secrets(
    client_file: Path, inputs: Inputs, owner: str = KEY_HOLDER, *, without: Sequence[str] = (), sampled: str = ""
) -> Sequence[Number]:
    """Returns a compiled circuit's secrets in order, and raises if the inputs do not fit its declarations.

    Those of other owners, and of the inputs in `without`, are zero. It warns unless the server's inputs have the
    digest `sampled`.
    """
    flags = ["--secrets", f"--owner={owner}", *(f"--without={name}" for name in without)]
    flags += [f"--sampled={sampled}"] * bool(sampled)
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        # The rest of client.json can be many megabytes, which t2c would be slow to skip.
        declared = Path(folder, CLIENT)
        declared.write_bytes(msgspec.json.encode(msgspec.json.decode(client_file.read_bytes(), type=_Declared)))
        try:
            if warnings := _call_t2c(flags, declared, inputs, Path(folder), Limits()):
                say_once(warnings.replace(str(declared), str(client_file)))
        except T2Error as error:
            raise T2Error(error.reason, error.status, error.shown.replace(str(declared), str(client_file))) from None
        for name, kind in (("secrets.f64", "d"), ("secrets.i64", "q"), ("secrets.u64", "Q")):
            if (words := Path(folder, name)).exists():
                return array(kind, words.read_bytes())
        return list(map(number, msgspec.json.decode(Path(folder, "secrets.json").read_bytes())))


def meaning_of(request: Request) -> Meaning:
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        _call(request, Path(folder), ["--meaning"], Limits())
        return msgspec.json.decode(Path(folder, "meaning.json").read_bytes(), type=Meaning)


def compile_program(request: Request, folder: Path, *extra_flags: str, limits: Limits | None = None) -> Compiled:
    """Writes the circuit's files into `folder`, which also receives the inputs and so must be private."""
    if given := GivenKeys.of(request):
        request = given.settle(request)
        extra_flags += tuple(given.flags(request, folder))
    start = time.perf_counter()
    try:
        warnings, model = _call(request, folder, extra_flags, limits or Limits())
        seconds = time.perf_counter() - start
    finally:
        # The stages before a refusal are often what the user wants to see.
        if request.dump and (dump := folder / "dump.txt").exists():
            print(dump.read_text(), flush=True)
    if warnings and not request.hides_warnings:
        say_once(warnings)
    if request.insecure:
        say_once("t2: warning: --insecure: these parameters protect nothing")
    client = msgspec.json.decode((folder / CLIENT).read_bytes(), type=Client)
    if given:
        given.check(request, client)
    client.circuit.predicted_seconds = predicted_seconds(client.params, client.circuit)
    if model is None:
        return Compiled(folder, client, seconds)
    client.model, lines = model.translation.interface, model.translation.source.split("\n")
    for costly in client.circuit.costliest_lines:
        costly.text = "".join(lines[costly.line - 1 : costly.line]).strip()
    return Compiled(folder, client, seconds, model, weights_of(model))

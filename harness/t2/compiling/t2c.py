"""Calls t2c."""

import json
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from t2.base.errors import T2Error
from t2.base.machine import installed_program
from t2.base.process import Limits, supervise
from t2.base.progress import progress_bar, say_once
from t2.compiling.prices import predicted_seconds
from t2.compiling.verilog import Design, is_verilog, write_netlist
from t2.inputs.files import for_compiler
from t2.runtime.slots import Number, number
from t2.toolchain.catalogue import DEFAULT_BACKENDS, DEFAULT_BACKENDS_FOR_CIRCUITS, Backend, all_backends


@dataclass(frozen=True)
class Request:
    """A program and how to compile it. What is None is derived."""

    program: Path
    backend: str | None = None
    encoding: str | None = None
    scheme: str | None = None
    width: int | None = None
    optimisation: int = 2
    plain_modulus: int | None = None
    precision: int | None = None
    lanes: int | None = None
    security: int | None = None
    device: str | None = None
    ring_degree: int | None = None
    adder: str | None = None
    divider: str | None = None
    # How many to shape a CGGI circuit for.
    threads: int | None = None
    insecure: bool = False
    bootstrap: bool = False
    batch: bool = False
    abc: bool = False
    hides_warnings: bool = False
    # In place of the backend's own file.
    capabilities: Path | None = None
    defines: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    inputs: dict[str, Any] = field(default_factory=dict)
    design: Design = field(default_factory=Design)

    def flags(self) -> list[str]:
        is_circuit = is_verilog(self.program) or self.program.suffix.lower() == ".jal"
        defaults = DEFAULT_BACKENDS_FOR_CIRCUITS if is_circuit else DEFAULT_BACKENDS
        names = [self.backend] if self.backend else defaults
        settings: list[tuple[str, object]] = [
            *(("--capabilities", self.capabilities or all_backends()[name].capabilities_file) for name in names),
            ("--encoding", self.encoding),
            ("--scheme", self.scheme),
            ("-w", self.width),
            ("-O", self.optimisation),
            ("--plain-modulus", self.plain_modulus),
            ("--precision", self.precision),
            ("--lanes", self.lanes),
            ("--security", self.security),
            ("--device", self.device),
            ("--ring-degree", self.ring_degree),
            ("--adder", self.adder),
            ("--divider", self.divider),
            ("--threads", self.threads),
            *(("-D", define) for define in self.defines),
            *(("--limit", limit) for limit in self.limits),
        ]
        flags = [part for flag, value in settings if value is not None for part in (flag, str(value))]
        return flags + [f"--{switch}" for switch in ("insecure", "bootstrap", "batch", "abc") if getattr(self, switch)]

    def on_each(self, backends: Sequence[Backend]) -> Iterator["Request"]:
        """One for each backend and scheme that holds its encoding, and is its scheme if it names one."""
        for backend in backends:
            for scheme in backend.encodings.get(str(self.encoding), []):
                if self.scheme in (None, scheme):
                    yield replace(self, backend=backend.name, scheme=scheme)


@dataclass(frozen=True)
class Compiled:
    folder: Path
    client: dict[str, Any]
    seconds: float

    def reference(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "reference.json").read_bytes()))


@dataclass(frozen=True)
class Meaning:
    """What decides a program's results, whatever library runs it."""

    encoding: str
    # Of words.
    width: int | None
    # Of `int`: the fewest bits in which words give the same results, if any do.
    exact_width: int | None


def _call_t2c(flags: Sequence[str], program: Path, inputs: dict[str, Any], folder: Path, limits: Limits) -> str:
    """Returns its warnings."""
    (folder / "inputs.json").write_text(json.dumps(for_compiler(inputs)))
    files = ["--inputs", folder / "inputs.json", "-o", folder, "--", program]
    command = [installed_program("t2", "t2c"), "--progress", *flags, *files]
    with progress_bar("compiling") as bar:

        def follow(stage: str) -> None:
            bar.set_description_str(f"compiling: {stage.strip()}", refresh=False)

        ending = supervise(list(map(str, command)), limits, follow, lambda: bar.update(0))
    if (failure_file := folder / "failure.json").exists():
        failure = json.loads(failure_file.read_bytes())
        raise T2Error(failure["reason"], failure["status"], shown=ending.messages)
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
    if is_verilog(request.program):
        netlist = folder / "netlist.json"
        warnings = write_netlist(
            request.program, request.design, request.defines, netlist, limits, size_limits=request.limits
        )
        flags += ["--netlist", str(netlist)]
    elif request.design != Design():
        raise T2Error("--top, --cycles and the like are for Verilog, in a .v or .sv file")
    return f"{warnings}\n{_call_t2c(flags, request.program, request.inputs, folder, limits)}".strip()


def checked_secrets(client_file: Path, inputs: dict[str, Any]) -> list[Number]:
    """The secrets of a compiled circuit in order, from inputs that must fit its declarations."""
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        if warnings := _call_t2c(["--secrets"], client_file, inputs, Path(folder), Limits()):
            say_once(warnings)
        return list(map(number, json.loads(Path(folder, "secrets.json").read_bytes())))


def meaning_of(request: Request) -> Meaning:
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        _call_compiler(request, Path(folder), ["--meaning"], Limits())
        return Meaning(**json.loads(Path(folder, "meaning.json").read_bytes()))


def compile_program(request: Request, folder: Path, *extra_flags: str, limits: Limits | None = None) -> Compiled:
    """Writes the circuit's files into `folder`, which also receives the inputs and so must be private."""
    start = time.perf_counter()
    warnings = _call_compiler(request, folder, extra_flags, limits or Limits())
    seconds = time.perf_counter() - start
    if warnings and not request.hides_warnings:
        say_once(warnings)
    if request.insecure:
        say_once("t2: warning: --insecure: these parameters protect nothing")
    client = json.loads((folder / "client.json").read_bytes())
    client["circuit"]["predicted_seconds"] = predicted_seconds(client["params"], client["circuit"])
    return Compiled(folder, client, seconds)

"""Helpers that the tests share."""

import io
import json
import os
import re
import runpy
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import msgspec
import pytest

from t2.base.errors import BackendUnavailableError, T2Error
from t2.base.progress import say_once
from t2.cli.parser import main
from t2.compiling.request import Request
from t2.compiling.t2c import compile_program
from t2.formats.report import Record
from t2.runtime.run import run
from t2.runtime.runner import Execution
from t2.toolchain.build import ensure_built
from t2.toolchain.catalogue import all_backends

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build" / "compiler"
EXAMPLES = ROOT / "t2dsl" / "examples"
DISTANCE = (EXAMPLES / "distance.t2", "--input", EXAMPLES / "distance.json")


def marks_of(backend, scheme):
    return [pytest.mark.slow] * (scheme in backend.slow_schemes)


def targets(*encodings, schemes=None, plain=True):
    """Every backend and scheme that has one of the encodings, as keyword arguments for `execute`."""
    return [
        pytest.param(
            {"backend": name, "encoding": encoding, "scheme": scheme},
            id=f"{name}-{encoding}-{scheme}",
            marks=marks_of(backend, scheme),
        )
        for name, backend in all_backends().items()
        if plain or backend.encrypts
        for encoding in encodings
        for scheme in backend.encodings.get(encoding, [])
        if scheme in (schemes or [scheme])
    ]


def require(name):
    """Skips where a backend is missing. In CI that is a failure, unless T2 cannot install the library."""
    backend = all_backends()[name]
    try:
        ensure_built(backend)
    except BackendUnavailableError as error:
        if os.environ.get("CI") and not backend.install_hint:
            raise
        pytest.skip(error.reason)


def program(body, declarations=""):
    return f"{declarations}\nint main(void) {{\n{body}\nreturn 0;\n}}\n"


def source_of(benchmark):
    return (ROOT / "suite" / benchmark / f"{benchmark}.t2").read_text()


def reference_of(benchmark):
    """The `outputs` of its NumPy reference."""
    return runpy.run_path(ROOT / "suite" / benchmark / "reference.py")["outputs"]


def records_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def typed(record):
    return msgspec.convert(record, Record)


def _write(folder, source, suffix):
    path = Path(folder, f"program{suffix}")
    path.write_text(source, encoding="utf-8")
    return path


def execute(source, backend="plain", suffix=".t2", **options):
    """The record of a run, which must be `ok`."""
    require(backend)
    if (backend, options.get("scheme")) == ("helib", "bgv") and "security" not in options:
        # Setting up a secure ring with slots takes HElib minutes. The smoke cells and the security tests use one.
        options["insecure"] = True
    with tempfile.TemporaryDirectory() as folder:
        record = run(Request(_write(folder, source, suffix), backend, **options), Execution(threads=2)).record
    assert record.status == "ok", f"{record.reason}\n{source}\n{options}"
    return record.as_json()


def values(source, **options):
    return [value for printed in execute(source, **options)["outputs"] for value in printed]


def compiled(source, backend="plain", suffix=".t2", **options):
    """client.json"""
    with tempfile.TemporaryDirectory() as folder:
        return compile_program(Request(_write(folder, source, suffix), backend, **options), Path(folder)).client_json()


def is_feasible(source, **options):
    """False if the program is too deep; any other refusal is raised."""
    try:
        compiled(source, **options)
    except T2Error as refusal:
        if refusal.status != "infeasible":
            raise
        return False
    return True


def t2(*arguments, command="t2", **keywords):
    line = [Path(sys.executable).with_name(command), *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, timeout=900, **keywords)


def t2_here(*arguments):
    """As `t2`, without the time that a new process takes to start."""
    say_once.cache_clear()
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as error:
        status = main(list(map(str, arguments)))
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), error.getvalue())


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def expectations(source):
    """The numbers after each `// =>` in a program."""
    return [
        float(number) if "." in number else int(number)
        for line in re.findall(r"// => (.*)", source)
        for number in line.split()
    ]

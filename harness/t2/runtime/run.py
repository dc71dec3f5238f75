"""One checked run: compile, make keys, encrypt, evaluate, decrypt, and compare with the reference interpreter."""

import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from t2.base.errors import SkippedError, T2Error
from t2.base.gpus import visible_gpus
from t2.base.machine import commit, describe_machine
from t2.base.process import Limits
from t2.compiling.t2c import Compiled, Request, compile_program
from t2.runtime.checking import Record, add_result, expected_values, make_job
from t2.runtime.runner import Execution, execute
from t2.runtime.slots import Number, by_print
from t2.toolchain.build import runner_for
from t2.toolchain.catalogue import all_backends

RECORD_FORMAT = 1
FEWEST_GOOD_BITS = 10


@dataclass
class Outcome:
    record: Record
    error: T2Error | None = None
    # What the program printed and timed, in order, as client.json lists it.
    events: list[dict[str, Any]] = field(default_factory=list)
    expected: list[list[Number]] = field(default_factory=list)
    tolerances: list[float] = field(default_factory=list)


def blank_record(request: Request, execution: Execution) -> Record:
    asked = {"backend": request.backend, "scheme": request.scheme, "encoding": request.encoding}
    return {
        "format": RECORD_FORMAT,
        "status": "ok",
        "outputs": [],
        "max_error": None,
        "params": asked
        | {"device": request.device or "cpu", "threads": execution.threads, "optimisation": request.optimisation},
        "circuit": {},
        "seconds": {},
        "bytes": {},
        "machine": describe_machine(),
        "version": metadata.version("t2"),
        "commit": commit(),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def failed(record: Record, error: T2Error) -> Outcome:
    skipped = {"skipped": True} if isinstance(error, SkippedError) else {}
    return Outcome(record | {"status": error.status, "reason": error.reason} | skipped, error)


def run(request: Request, execution: Execution, admit: Callable[[Record], None] = lambda _: None) -> Outcome:
    """A failure comes back in the outcome, with as much of the record as was known by then.

    `admit` sees the record once the program is compiled, and may raise to stop there.
    """
    record = blank_record(request, execution)
    limits = Limits(execution.time_limit, execution.memory_limit)
    try:
        with tempfile.TemporaryDirectory(prefix="t2-") as folder:
            compiled = compile_program(request, Path(folder), "--reference", limits=limits)
            record["params"] |= compiled.client["params"]
            record["circuit"] = compiled.client["circuit"]
            record["seconds"]["compile"] = compiled.seconds
            admit(record)
            return _run_compiled(compiled, execution, limits, record)
    except T2Error as error:
        return failed(record, error)


def _run_compiled(compiled: Compiled, execution: Execution, limits: Limits, record: Record) -> Outcome:
    client, reference, params = compiled.client, compiled.reference(), record["params"]
    runner = runner_for(all_backends()[params["backend"]], params["device"])
    if params["device"] == "gpu":
        params["gpus"] = [gpu.name for gpu in visible_gpus()]
    result = execute(runner, compiled.folder, make_job(client, reference), execution, limits)
    add_result(record, client, reference, result)
    expected, tolerances = expected_values(reference)
    return Outcome(record, None, client["events"], by_print(client, expected), tolerances)


def good_bits(outcome: Outcome) -> float:
    """Of the least accurate print, relative to its largest value."""
    least = math.inf
    for values, expected in zip(outcome.record["outputs"], outcome.expected, strict=True):
        size = max(map(abs, expected), default=0)
        error = max((abs(value - wanted) for value, wanted in zip(values, expected, strict=True)), default=0)
        if size > 0 and error > 0:
            least = min(least, math.log2(size / error))
    return least

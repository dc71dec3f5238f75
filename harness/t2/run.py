"""One checked run: compile, make keys, encrypt, evaluate, decrypt, and compare with the reference interpreter."""

import math
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from t2.build import ensure_built
from t2.catalogue import all_backends
from t2.compiler import Compiled, Request, compile_program
from t2.errors import SkippedError, T2Error
from t2.layout import Number, by_print, join_outputs, number, place_secrets
from t2.machine import commit, describe_machine
from t2.process import Limits
from t2.runner import Execution, execute

RECORD_FORMAT = 1
FEWEST_GOOD_BITS = 10

Record = dict[str, Any]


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
    client, reference = compiled.client, compiled.reference()
    runner = ensure_built(all_backends()[client["params"]["backend"]])
    job = {key: client[key] for key in ("format", "params", "outputs")}
    job["inputs"] = place_secrets(client, reference["secrets"])
    result = execute(runner, compiled.folder, job, execution, limits)

    # The first of several evaluations is the warm-up.
    samples = result["samples"][1:] or result["samples"]
    record["seconds"] |= result["seconds"] | {"eval": statistics.median(samples)}
    record |= {"samples": samples, "bytes": result["bytes"], "library": result["library"]}
    record |= {key: result[key] for key in ("noise_budget", "fresh_noise_budget") if key in result}
    marks = [0.0, *result["barriers"]]
    record["timers"] = [
        marks[event["time"][1]] - marks[event["time"][0]] if result["barriers"] else record["seconds"]["eval"]
        for event in client["events"]
        if "time" in event
    ]

    values = join_outputs(client, result["outputs"])
    expected = list(map(number, reference["expected"]))
    tolerances = reference["tolerances"] or [0] * len(expected)
    record["outputs"] = by_print(client, values)
    record["max_error"], mismatch = compare(values, expected, tolerances)
    if mismatch:
        record |= {
            "status": "wrong",
            "reason": f"the decrypted result differs from the reference interpreter's: {mismatch}",
        }
    return Outcome(record, None, client["events"], by_print(client, expected), tolerances)


def compare(values: list[Number], expected: list[Number], tolerances: list[float]) -> tuple[Number, str | None]:
    """The largest error, and a description of the first that is too large."""
    errors = [abs(value - wanted) for value, wanted in zip(values, expected, strict=True)]
    for position, (error, tolerance) in enumerate(zip(errors, tolerances, strict=True)):
        if not error <= tolerance:
            return max(errors), f"value {position + 1} is {values[position]}, not {expected[position]}"
    return max(errors, default=0), None


def good_bits(outcome: Outcome) -> float:
    """Of the least accurate print, relative to its largest value."""
    least = math.inf
    for values, expected in zip(outcome.record["outputs"], outcome.expected, strict=True):
        size = max(map(abs, expected), default=0)
        error = max((abs(value - wanted) for value, wanted in zip(values, expected, strict=True)), default=0)
        if size > 0 and error > 0:
            least = min(least, math.log2(size / error))
    return least

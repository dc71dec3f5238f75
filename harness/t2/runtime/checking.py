"""From a compiled program to a runner's job, and from its result to a checked record. The GPU bundle carries this."""

import math
import statistics
from typing import Any

from t2.runtime.slots import Number, by_print, join_outputs, number, place_secrets

Record = dict[str, Any]
# What a runner may report besides the usual.
EXTRAS = ("noise_budget", "fresh_noise_budget", "noise_variance", "waves", "raw_rate", "unprepared_constants")


def job_for(client: dict[str, Any], inputs: list[list[list[Number]]]) -> dict[str, Any]:
    return {key: client[key] for key in ("format", "params", "outputs")} | {"inputs": inputs}


def make_job(client: dict[str, Any], reference: dict[str, Any]) -> dict[str, Any]:
    return job_for(client, place_secrets(client, reference["secrets"]))


def timers_of(client: dict[str, Any], barriers: list[float], whole: float) -> list[float]:
    """The seconds of each `tstop`. Without barriers, each has the whole evaluation's."""
    marks = [0.0, *barriers]
    spans = (event["time"] for event in client["events"] if "time" in event)
    return [marks[end] - marks[start] if barriers else whole for start, end in spans]


def expected_values(reference: dict[str, Any]) -> tuple[list[Number], list[float]]:
    """The reference interpreter's, and the error allowed in each."""
    expected = list(map(number, reference["expected"]))
    return expected, reference["tolerances"] or [0] * len(expected)


def without_warm_up(samples: list[float]) -> list[float]:
    """The first of several evaluations is the warm-up."""
    return samples[1:] or samples


def add_result(record: Record, client: dict[str, Any], reference: dict[str, Any], result: dict[str, Any]) -> None:
    samples = without_warm_up(result["samples"])
    record["seconds"] |= result["seconds"] | {"eval": statistics.median(samples)}
    record |= {"samples": samples, "bytes": result["bytes"], "library": result["library"]}
    record |= {key: result[key] for key in EXTRAS if key in result}
    record["timers"] = timers_of(client, result["barriers"], record["seconds"]["eval"])

    if "look_up" in client["params"]:
        error = max((abs(slot - round(slot)) for slots in result["outputs"] for slot in slots), default=0)
        record["margin_bits"] = round(math.log2(0.5 / error), 1) if error else None

    values = join_outputs(client, result["outputs"])
    record["outputs"] = by_print(client, values)
    record["max_error"], mismatch = compare(values, *expected_values(reference))
    if mismatch:
        record |= {
            "status": "wrong",
            "reason": f"the decrypted result differs from the reference interpreter's: {mismatch}",
        }


def compare(values: list[Number], expected: list[Number], tolerances: list[float]) -> tuple[Number, str | None]:
    """The largest error, and a description of the first that is too large."""
    errors = [abs(value - wanted) for value, wanted in zip(values, expected, strict=True)]
    for position, (error, tolerance) in enumerate(zip(errors, tolerances, strict=True)):
        if not error <= tolerance:
            return max(errors), f"value {position + 1} is {values[position]}, not {expected[position]}"
    return max(errors, default=0), None

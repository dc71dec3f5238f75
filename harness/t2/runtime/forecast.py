"""Predicts whether a compiled program can keep to its limits. A prediction skips work; it is never a result."""

import math
import statistics
from dataclasses import dataclass, field

from t2.base.errors import SkippedError
from t2.base.machine import cores
from t2.base.wording import duration
from t2.formats.report import Record
from t2.runtime.runner import Execution
from t2.toolchain.catalogue import all_backends

# Shorter evaluations are mostly overhead.
SHORTEST_USEFUL_SECONDS = 0.05
WORD_BITS = 60


def _library(record: Record) -> tuple[str, str, str]:
    return record.params.backend, record.params.scheme, record.params.device


def _family(record: Record) -> tuple[str, str, int]:
    return record.benchmark.name, record.params.encoding, record.params.optimisation


def _ring(record: Record) -> tuple[int, int, bool]:
    return record.params.ring_degree, record.params.slots, record.circuit.bootstrap > 0


def _predicted(record: Record) -> float:
    params = record.params
    sharers = 1 if params.device == "gpu" else min(params.threads, cores())
    return (record.circuit.predicted_seconds or 0) / sharers


def least_memory(record: Record) -> int:
    """Returns the bytes of the input ciphertexts, which all exist at once, or one residue at a time."""
    params = record.params
    if not all_backends()[params.backend].encrypts:
        return 0
    if params.scheme == "cggi":
        return int(record.circuit.input_ciphertexts * params.ring_degree * 8)
    primes = len(params.primes or []) or max(math.ceil(params.log_qp / WORD_BITS) - 1, 1)
    return int(
        record.circuit.input_ciphertexts * 2 * primes * params.ring_degree * 8 // max(len(params.plain_moduli), 1)
    )


def check_memory(record: Record, limit: float) -> None:
    if (needed := least_memory(record)) > limit:
        reason = f"its inputs alone need {needed / 1e9:.3g} GB, and --memory-limit is {limit / 1e9:.3g}"
        raise SkippedError(reason, "out_of_memory")


@dataclass
class Forecast:
    # Earlier records from this machine.
    history: list[Record] = field(default_factory=list)

    def seconds(self, record: Record) -> float:
        """Predicts the time for keys and one evaluation, corrected by how similar runs kept to their predictions."""
        alike = [past for past in self.history if past.status == "ok" and _library(past) == _library(record)]
        keygen = min((past.seconds["keygen"] for past in alike if _ring(past) == _ring(record)), default=0.0)
        timed = [past for past in alike if past.seconds["eval"] > SHORTEST_USEFUL_SECONDS and _predicted(past)]
        timed = [past for past in timed if _family(past) == _family(record)] or timed
        pace = statistics.median([past.seconds["eval"] / _predicted(past) for past in timed] or [1])
        return float(keygen + pace * _predicted(record))

    def admit(self, record: Record, execution: Execution) -> None:
        if execution.memory_limit is not None:
            check_memory(record, execution.memory_limit)
        if execution.time_limit is not None and (seconds := self.seconds(record)) > execution.time_limit:
            reason = f"it is predicted to take {duration(seconds)}, and the limit is {execution.time_limit:g} s"
            raise SkippedError(reason, "timeout")

"""Which of `t2 compare`'s candidates are worth running, and in what order."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass

from t2.base.errors import SkippedError, T2Error
from t2.base.process import Limits
from t2.base.wording import duration
from t2.compiling.auto import trial
from t2.compiling.request import Request
from t2.toolchain.catalogue import DEFAULT_BACKENDS

SLOWEST_RATIO = 100
# An encoding that is this much slower on one library is not compiled for the other libraries of its scheme's kind.
HOPELESS_RATIO = 10_000
# The encodings, from the one that usually compiles and runs fastest.
LIKELY_ORDER = ("int", "fp", "bridged", "lut", "radix", "bin")
# Once there is a best candidate, another may compile for this long, or for this many times the best one's time.
LEAST_COMPILING_SECONDS = 10
COMPILING_RATIO = 20


@dataclass
class Candidate:
    request: Request
    # The predicted time of `eval`, which is infinite if there is no prediction.
    seconds: float = math.inf
    # Why it is not to be run, if it is not.
    error: T2Error | None = None

    @property
    def names(self) -> set[str | None]:
        return {self.request.backend, self.request.encoding, self.request.scheme}

    @property
    def kind(self) -> tuple[str | None, bool]:
        return self.request.encoding, self.request.scheme == "cggi"


def _likely_rank(candidate: Candidate) -> tuple[int, bool]:
    return LIKELY_ORDER.index(str(candidate.request.encoding)), candidate.request.backend not in DEFAULT_BACKENDS


def _left_out(reason: str) -> SkippedError:
    return SkippedError(f"{reason}; --all runs it anyway", "timeout")


def _predict(candidates: list[Candidate], named: Collection[str], runs_all: bool, time_limit: float | None) -> None:
    unserved, hopeless = set(named), set()
    best = patience = math.inf
    for candidate in sorted(candidates, key=_likely_rank):
        is_owed = runs_all or bool(candidate.names & unserved)
        if candidate.kind in hopeless and not is_owed:
            candidate.error = _left_out("this encoding is far too slow on another library")
            continue
        is_rushed = not is_owed and patience < (time_limit or math.inf)
        start = time.perf_counter()
        try:
            client = trial(candidate.request, Limits(patience if is_rushed else time_limit))
        except T2Error as error:
            is_slow = is_rushed and error.status == "timeout"
            candidate.error = _left_out(f"compiling it alone takes over {duration(patience)}") if is_slow else error
            if is_slow:
                hopeless.add(candidate.kind)
            continue
        candidate.seconds = client.circuit.predicted_seconds or 0
        unserved -= candidate.names
        if candidate.seconds > HOPELESS_RATIO * best:
            hopeless.add(candidate.kind)
        if 0 < candidate.seconds < best:
            best = candidate.seconds
            patience = max(LEAST_COMPILING_SECONDS, COMPILING_RATIO * (best + time.perf_counter() - start))


def shortlist(
    requests: list[Request], named: Collection[str], runs_all: bool, time_limit: float | None
) -> list[Candidate]:
    """Sorts the candidates by predicted time, and marks those that are far slower than the best.

    The fastest with each backend, encoding or scheme that is `named` is always kept.
    """
    candidates = [Candidate(request) for request in requests]
    _predict(candidates, named, runs_all, time_limit)
    candidates.sort(key=lambda candidate: candidate.seconds)
    best = next((candidate.seconds for candidate in candidates if candidate.seconds > 0), math.inf)
    unserved = set(named)
    for candidate in candidates:
        ratio = candidate.seconds / best
        if not candidate.error and ratio > SLOWEST_RATIO and not runs_all and not candidate.names & unserved:
            candidate.error = _left_out(
                f"it is predicted to take {duration(candidate.seconds)}, {ratio:,.0f} times the best"
            )
        unserved -= candidate.names
    return candidates

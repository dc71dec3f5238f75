"""Shows where the server's time goes in one cell of the `workloads` preset. It needs Linux's perf.

usage: server_shares.py BENCHMARK SIZE BACKEND. It prints one row of the shares in docs/workloads.md.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from t2.base.process import Limits
from t2.bench.matrix import Selection
from t2.bench.through_files import Steps
from t2.parties.evaluating import Evaluated
from t2.runtime.run import blank_record
from t2.runtime.runner import Execution

THREADS = 2
# A sample belongs to the first of these kinds that any of its frames matches.
KINDS = {
    "files": r"unpack|[pP]acker|_residues|MaskGenerator|blake2|byAES|writeInOrder|libcrypto|_json|_core\.cpython"
    r"|[ _](p?read|writev?|open|close|unlink|rename|symlink)(64|_nocancel)? \(\S*libc\.so",
    "library": r"tuneinsight/lattigo|seal::",
}


class WatchedSteps(Steps):
    """Notes when the server is at work."""

    spans: list[tuple[float, float]]

    @contextmanager
    def _noting(self, is_servers: bool) -> Iterator[None]:
        start = time.monotonic()
        yield
        self.spans += [(start, time.monotonic())] * is_servers

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        with self._noting(step == "prepare"), super().timing(step):
            yield

    def evaluate(self, evaluations: Sequence[Callable[[], Evaluated]]) -> None:
        with self._noting(True):
            super().evaluate(evaluations)


def kinds_of_samples(profile: Path, spans: list[tuple[float, float]]) -> Iterator[str]:
    command = ["perf", "script", "--input", str(profile), "--fields", "time,ip,sym,dso"]
    for sample in subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip().split("\n\n"):
        when, _, frames = sample.partition(":")
        if any(start <= float(when) <= end for start, end in spans):
            yield next((kind for kind, frame in KINDS.items() if re.search(frame, frames)), "other")


def main(benchmark: str, size: str, backend: str) -> None:
    (cell,) = Selection("workloads", [benchmark], [size], [backend]).cells()
    execution, first = Execution(THREADS), cell.expectation()
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        steps = WatchedSteps(cell, execution, blank_record(cell.request(), execution, cell.describe()), Path(folder))
        steps.spans = []
        circuit, profile = steps.compile(first, Limits()), Path(folder, "perf.data")
        command = f"perf record --quiet -g --freq 99 --clockid monotonic --pid {os.getpid()} --output".split()
        with subprocess.Popen([*command, profile]) as perf:
            try:
                steps.serve(circuit, first)
            finally:
                perf.terminate()
        counts = Counter(kinds_of_samples(profile, steps.spans))
    print(*(f"{kind} {counts[kind] / counts.total():.0%}" for kind in (*KINDS, "other")), sep=", ")


if __name__ == "__main__":
    main(*sys.argv[1:])

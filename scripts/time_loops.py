"""Times loops as people write them, beside twins that were rewritten by hand, on one thread.

Run it as `.venv/bin/python scripts/time_loops.py`. Every run is encrypted and checked, and each twin must print what
its loop does. It prints the table of docs/loops.md, and fails if a loop takes over 1.5 times its twin.
"""

import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from t2.base.errors import T2Error
from t2.base.wording import duration
from t2.compiling.request import EXACT, Request
from t2.formats.report import Record
from t2.inputs.files import Inputs
from t2.inputs.numpy_files import as_input
from t2.runtime.run import run
from t2.runtime.runner import Execution

MOST_OVER_A_TWIN = 1.5
EACH = "for (int i = 0; i < N; i++)"
TREE = (
    "EncInt m[N] = a; for (int n = 1; n < N; n *= 2) for (int i = 0; i + n < N; i += 2 * n) m[i] = max(m[i], m[i + n]);"
)


@dataclass(frozen=True)
class Pair:
    title: str
    backend: str
    length: int
    # The secret array `a` and the secret `t` lie in 0..largest.
    largest: int
    loop: str
    twin: str
    declarations: str = "input EncInt a[N] in 0..LARGEST, t in 0..LARGEST;"
    # A twin may take other inputs than its loop.
    twin_declarations: str | None = None
    fixed: Inputs = field(default_factory=dict)


COUNT = (f"EncInt c; {EACH} if (a[i] > t) c += 1; print(c);", f"EncInt c; {EACH} c += a[i] > t; print(c);")
HISTOGRAM = (
    f"EncInt h[8]; {EACH} h[a[i]] += 1; print(h);",
    f"EncInt h[8]; {EACH} for (int b = 0; b < 8; b++) h[b] += a[i] == b; print(h);",
)
GREATEST = f"EncInt m = a[0]; {EACH} if (i > 0) m = max(m, a[i]); print(m);"
THRESHOLDS = f"""EncInt m = LARGEST;
    for (int k = 1; k <= LARGEST; k++) {{ EncInt all = 1; {EACH} all *= a[i] < k; m -= all; }} print(m);"""
PREFIX = f"EncInt p[N]; {EACH} p[i] = (i > 0 ? p[i - 1] : 0) + a[i] * a[i]; print(p);"
PAIRS = [
    Pair("Count under a condition", "seal", 1000, 100, *COUNT),
    Pair("Histogram", "seal", 640, 7, *HISTOGRAM),
    Pair("Running maximum; the twin tests thresholds", "seal", 64, 15, GREATEST, THRESHOLDS),
    Pair(
        "Prefix sums; the twin is a triangular matrix",
        "seal",
        1000,
        15,
        PREFIX,
        f"EncInt p[N], s[N] = a * a; {EACH} for (int j = 0; j < N; j++) if (j <= i) p[i] += s[j]; print(p);",
    ),
    Pair(
        "Look-up; the twin takes two one-hot vectors",
        "seal",
        100_000,
        999,
        "print(a[index]);",
        "print(matmul(high, matmul(reshape(a, 250, 400), low)));",
        "input int a[N]; input EncInt index in 0..N - 1;",
        "input int a[N]; input EncInt high[250] in 0..1, low[400] in 0..1;",
        {"index": 77_777, "high": [int(i == 194) for i in range(250)], "low": [int(i == 177) for i in range(400)]},
    ),
    Pair("Count under a condition", "tfhe", 64, 100, *COUNT),
    Pair("Histogram", "tfhe", 64, 7, *HISTOGRAM),
    Pair("Running maximum; the twin is a tree", "tfhe", 64, 15, GREATEST, f"{TREE} print(m[0]);"),
    Pair(
        "Mean and maximum of salaries",
        "tfhe",
        30,
        500_000,
        f"EncInt s, m; {EACH} {{ s += a[i]; m = max(m, a[i]); }} print(s / N); print(m);",
        f"{TREE} print((EncUint<24>) sum(a) / N); print(m[0]);",
    ),
]


def measure(pair: Pair, body: str, declarations: str) -> Record:
    values = np.random.default_rng(0).integers(0, pair.largest + 1, pair.length)
    given: Inputs = {"a": as_input(values), "t": pair.largest // 2, **pair.fixed}
    inputs = {name: value for name, value in given.items() if f" {name} " in declarations.replace("[", " ")}
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        path = Path(folder, "program.t2")
        constants = f"const int N = {pair.length}, LARGEST = {pair.largest};"
        path.write_text(f"{constants} {declarations} int main(void) {{ {body} return 0; }}")
        encoding, width = ("lut", EXACT) if pair.backend == "tfhe" else ("int", None)
        request = Request(path, pair.backend, encoding, width=width, inputs=inputs)
        record = run(request, Execution(repeats=6, repeat_seconds=2)).record
    if record.status != "ok":
        raise T2Error(f"{pair.title}: {record.reason}")
    return record


def main() -> int:
    worst = 0.0
    for pair in PAIRS:
        loop = measure(pair, pair.loop, pair.declarations)
        twin = measure(pair, pair.twin, pair.twin_declarations or pair.declarations)
        if loop.outputs != twin.outputs:
            raise T2Error(f"{pair.title}: the twin prints other values")
        worst = max(worst, loop.seconds["eval"] / twin.seconds["eval"])
        times = map(duration, (loop.seconds["compile"], loop.seconds["eval"], twin.seconds["eval"]))
        library = "SEAL" if pair.backend == "seal" else "TFHE-rs"
        print(f"| {pair.title} | {pair.length:,} | {library} | {' | '.join(times)} |", flush=True)
    return int(worst > MOST_OVER_A_TWIN)


if __name__ == "__main__":
    sys.exit(main())

"""Holds the noise model's tail against many keys, in the smallest ring, where the tail is heaviest.

No test can see a chance of 2^-40. So the planner is asked for a bound that may fail with a chance of 2^-8, and this
counts the keys that pass it. Run it as `.venv/bin/python scripts/check_tail.py [--keys N] [BACKEND...]`.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

from t2.base.process import Limits
from t2.compiling.request import Request
from t2.compiling.t2c import compile_program
from t2.runtime.checking import add_result, expected_values, make_job
from t2.runtime.run import blank_record
from t2.runtime.runner import Execution, execute
from t2.toolchain.build import runner_for
from t2.toolchain.catalogue import Backend, named_or_libraries

LOG2_CHANCE = -8
CHAIN = """input EncInt x in 0..1;
int main(void) {{
  EncInt y = x;
  for (int i = 0; i < 8; i++) {{ {step} }}
  print(y);
  return 0;
}}
"""
# Each step raises the secret to a higher power. The second also reuses one mask, and the third switches keys often.
STEPS = {
    "squares": "y *= y;",
    "one factor": "y *= x;",
    "rotations": "rotate_left(y, 1); y *= y; rotate_left(y, 2);",
}


@dataclass(frozen=True)
class Tail:
    """By how many bits each key's noise stayed under the bound."""

    margins: list[float]

    @property
    def over(self) -> int:
        return sum(margin < 0 for margin in self.margins)

    @property
    def holds(self) -> bool:
        """Whether few enough keys exceed the bound. A true bound fails this check less than once in 10,000."""
        expected = len(self.margins) * 2.0**LOG2_CHANCE
        return self.over <= expected + 4 * math.sqrt(expected) + 2


def measure(backend: Backend, scheme: str, step: str, keys: int) -> Tail:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        schemes = {scheme: backend.capabilities["schemes"][scheme] | {"log2_failure": LOG2_CHANCE}}
        (folder / "capabilities.json").write_text(json.dumps(backend.capabilities | {"schemes": schemes}))
        (folder / "chain.t2").write_text(CHAIN.format(step=STEPS[step]))
        request = Request(
            folder / "chain.t2",
            backend.name,
            scheme=scheme,
            optimisation=0,
            plain_modulus=None if scheme == "ckks" else 12289,
            lanes=4,
            insecure=True,
            capabilities=folder / "capabilities.json",
            inputs={"x": [1, 1, 1, 1]},
        )
        compiled = compile_program(request, folder, "--reference")
        client, reference, runner = compiled.client, compiled.reference(), runner_for(backend, "cpu")

        def margin() -> float:
            record = blank_record(request, Execution())
            result = execute(runner, folder, make_job(client, reference), Execution(), Limits())
            add_result(record, client, reference, result)
            if scheme == "ckks":
                return math.log2(expected_values(reference)[1][0] / max(record.max_error or 0, 2**-60))
            return (record.noise_budget or 0) - (client.circuit.planned_noise_budget or 0)

        return Tail([margin() for _ in range(keys)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", nargs="*", metavar="BACKEND", default=["seal", "lattigo", "openfhe"])
    parser.add_argument("--keys", type=int, default=1000)
    options = parser.parse_args()
    tails = {
        (backend.name, scheme, step): measure(backend, scheme, step, options.keys)
        for backend in named_or_libraries(options.backends)
        for scheme in backend.capabilities["schemes"]
        if scheme != "cggi"
        for step in STEPS
    }
    rows = [(*case, statistics.median(tail.margins), min(tail.margins), tail.over) for case, tail in tails.items()]
    print(tabulate(rows, ["library", "scheme", "chain", "median margin", "least margin", "keys over"], floatfmt=".1f"))
    sys.exit(not all(tail.holds for tail in tails.values()))

"""Holds the planner against the libraries at real security: every depth that fits, and every size of modulus.

It takes too long for CI. Run it as `.venv/bin/python scripts/sweep_planner.py [--out DIR] [BACKEND...]`.
"""

import argparse
import csv
import json
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from t2.base.errors import T2Error
from t2.base.machine import commit, cores
from t2.base.progress import say
from t2.compiling.request import Request
from t2.compiling.t2c import compile_program
from t2.formats.report import Record
from t2.runtime.run import run
from t2.runtime.runner import Execution
from t2.toolchain.catalogue import Backend, named_or_libraries

# Each step is one product deep. The sum adds one ciphertext to itself, so that all its noise is in phase.
CHAIN = """const int DEPTH = 1;
input {kind} x{range};
int main(void) {{
  {kind} y = x;
  for (int i = 0; i < DEPTH; i++) {{
    {kind} turned = y, sum;
    if (i % 3 == 0) {{ rotate_left(turned, 1); y = y * turned; }}
    if (i % 3 == 1) y = {scaled};
    if (i % 3 == 2) y = y * y;
    if (i == DEPTH / 2) {{ for (int k = 0; k < 4096; k++) sum += y; y = {averaged}; }}
  }}
  print_batched(y, 4);
  return 0;
}}"""
INTEGER_CHAIN = CHAIN.format(kind="EncInt", range="", scaled="y * (y + x) * 32000 - x", averaged="sum")
REAL_CHAIN = CHAIN.format(kind="EncDouble", range=" in 0..1", scaled="y * x * 32000 / 32001", averaged="sum / 4096")
CUBIC = "input EncInt x;\nint main(void) { print((x * x - 3) * x + 5 * x); return 0; }"
SMALLEST_RING = 1024
TRIALS = 3


def largest_prime(bits: int, step: int) -> int | None:
    """Returns the largest prime of `bits` bits that is one more than a multiple of `step`, by Fermat's test."""
    candidates = range((2**bits - 1) // step * step + 1, 2 ** (bits - 1), -step)
    return next((n for n in candidates if all(pow(a, n - 1, n) == 1 for a in (2, 3, 5) if a % n)), None)


@dataclass(frozen=True)
class Sweep:
    backend: Backend
    scheme: str
    folder: Path

    def request(self, source: str, **options: Any) -> Request:
        program = self.folder / "program.t2"
        program.write_text(source)
        return Request(program, self.backend.name, scheme=self.scheme, optimisation=1, **options)

    def chains(self) -> Iterator[tuple[Request, Record]]:
        if self.scheme == "ckks":
            shallow = self.request(REAL_CHAIN, lanes=4, inputs={"x": [1, 1, 0.999, 1]})
        else:
            shallow = self.request(INTEGER_CHAIN, lanes=4, plain_modulus=65537, inputs={"x": [65536, 2, 40000, 7]})
        for depth in count(1):
            request = replace(shallow, defines=[f"DEPTH={depth}"])
            if not fits_levelled(request):
                return
            record = run(request, Execution()).record
            say(f"{self.backend.name} {self.scheme}, depth {depth}: {record.status}")
            yield request, record

    def moduli(self) -> Iterator[Record]:
        """Runs a cubic modulo the largest prime of each size that the library takes."""
        limits = self.backend.capabilities["schemes"][self.scheme]
        step = max(limits.get("modulus_step", 1), 1)
        for bits in range(1, limits.get("largest_modulus_bits", 59) + 1):
            if prime := largest_prime(bits, step):
                yield run(self.request(CUBIC, plain_modulus=prime, inputs={"x": prime * 2 // 3}), Execution()).record

    def works_in_a_smaller_ring(self, request: Request, ring: int) -> bool:
        """Forces the model's best plan for half the ring, by letting it overdraw the noise budget, and tries it."""
        if ring == SMALLEST_RING:
            return False
        capabilities = json.loads(self.backend.capabilities_file.read_bytes())
        forced = replace(request, ring_degree=ring // 2, capabilities=self.folder / "overdrawn.json")

        def fits(overdraft: int) -> bool:
            capabilities["schemes"][self.scheme]["spare_bits"] = -overdraft
            (self.folder / "overdrawn.json").write_text(json.dumps(capabilities))
            return fits_levelled(forced)

        # A model that is more than 128 bits short is not close.
        if not any(map(fits, range(128))):
            return False
        return all(run(forced, Execution()).record.status == "ok" for _ in range(TRIALS))


def fits_levelled(request: Request) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        try:
            return compile_program(request, Path(folder)).client.params.bootstrapping is None
        except T2Error as error:
            if error.status != "infeasible":
                raise
            return False


def row_of(record: Record, depth: int | None = None, is_smallest: bool | None = None) -> dict[str, object]:
    """Returns a run's row of the table. A run without a depth is one that tries a modulus."""
    return {
        "depth": depth,
        **{key: getattr(record.params, key) or None for key in ("plain_modulus", "ring_degree", "log_qp")},
        "status": record.status,
        "planned_noise_budget": record.circuit.planned_noise_budget or None,
        **{key: record.as_json().get(key) for key in ("noise_budget", "max_error", "reason")},
        "is_smallest_ring": is_smallest,
        "commit": commit(),
    }


def check(out: Path, backend: Backend, scheme: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        sweep, rows = Sweep(backend, scheme, Path(folder)), []
        forces = backend.name == "seal" and scheme != "ckks"
        for depth, (request, record) in enumerate(sweep.chains(), 1):
            is_smallest = not sweep.works_in_a_smaller_ring(request, record.params.ring_degree) if forces else None
            rows.append(row_of(record, depth, is_smallest))
        depths = len(rows)
        if scheme != "ckks":
            rows += map(row_of, sweep.moduli())
    with (out / f"{backend.name}-{scheme}.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
    failures = [row["reason"] for row in rows if row["status"] != "ok"]
    summary = f"{backend.name} {scheme}: depths 1 to {depths}, {len(rows) - depths} moduli; {len(failures)} failed"
    print(summary, *failures, sep="\n  ", flush=True)
    return not failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", nargs="*", metavar="BACKEND")
    parser.add_argument("--out", type=Path, default=Path("out/planner"), help="for one table of runs for each scheme")
    options = parser.parse_args()
    targets = [
        (backend, scheme)
        for backend in named_or_libraries(options.backends)
        for scheme in backend.capabilities["schemes"]
        if scheme != "cggi"
    ]
    options.out.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(cores()) as pool:
        sys.exit(not all(list(pool.map(partial(check, options.out), *zip(*targets, strict=True)))))

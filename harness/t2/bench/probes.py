"""Small programs that each repeat one primitive, and do little else."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from t2.base.errors import T2Error
from t2.base.machine import describe_machine
from t2.compiling.request import Request
from t2.runtime.run import run
from t2.runtime.runner import Execution
from t2.toolchain.catalogue import Backend

PRICES_FORMAT = 1

# The work of each kind, and the seconds that it all took.
Sample = tuple[dict[str, float], float]


@dataclass(frozen=True)
class Probe:
    # The kind of work that it mostly does, as the compiler names it.
    kind: str
    # The statements that the probe's loop repeats for each i.
    step: str
    times: int


RING_PROBES = (
    Probe("sum", "y += x;", 100),
    Probe("scalar_product", "y += x * (i + 2);", 30),
    Probe("vector_product", "y += x * mask[i];", 30),
    Probe("key_switch", "rotate_left(y, 1); y += x;", 12),
    Probe("product", "y += (x + (i + 1)) * x;", 20),
    Probe("rescale", "EncInt z = (x + (i + 1)) * x; y += z * x * z * z;", 3),
)
GATE_PROBE = Probe("bootstrap", "print(x & (x >>> 1));", 1)


def _source(probe: Probe) -> str:
    masks = " ".join(f"mask[{i}] = {{1, {i + 2}}};" for i in range(probe.times) if "mask" in probe.step)
    return f"""input EncInt x in 0..{65535 if probe is GATE_PROBE else 1};
int main(void) {{
  EncInt y = x, mask[{probe.times}]; {masks}
  for (int i = 0; i < {probe.times}; i++) {{ {probe.step} }}
  print_batched(y, 2);
  return 0;
}}"""


def _measure(request: Request, probe: Probe, execution: Execution) -> Sample | None:
    request.program.write_text(_source(probe), encoding="utf-8")
    outcome = run(request, execution)
    if outcome.record.status == "infeasible":
        return None  # The probe is too deep for this ring; the larger one measures it.
    if outcome.record.status != "ok":
        raise outcome.error or T2Error(outcome.record.reason, "wrong")
    return outcome.record.circuit.work, outcome.record.seconds["eval"]


def samples_of(
    backend: Backend, scheme: str, ring_probes: Sequence[Probe], degrees: Sequence[int], execution: Execution
) -> list[Sample]:
    """Times the probes in rings of each degree. CGGI has one probe of its own."""
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        request = Request(Path(folder, "probe.t2"), backend.name, scheme=scheme, optimisation=1)
        if scheme == "cggi":
            pairs = [(replace(request, width=16, optimisation=0, inputs={"x": 1}), GATE_PROBE)]
        else:
            request = replace(request, lanes=2, inputs={"x": [1, 0]}, plain_modulus=None if scheme == "ckks" else 65537)
            pairs = [(replace(request, ring_degree=degree), probe) for degree in degrees for probe in ring_probes]
        return [sample for pair in pairs if (sample := _measure(*pair, execution))]


def write_prices(seconds: dict[str, dict[str, float]], path: Path) -> None:
    prices = {"format": PRICES_FORMAT, "machine": describe_machine(), "seconds": seconds}
    path.write_text(json.dumps(prices, indent=1) + "\n")

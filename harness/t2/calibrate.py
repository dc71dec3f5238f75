"""`t2 calibrate`: times each primitive of a library, in small programs that do little else."""

import json
import statistics
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from t2.catalogue import Backend
from t2.compiler import Request
from t2.errors import T2Error
from t2.machine import describe_machine
from t2.prices import own_prices_file
from t2.run import run
from t2.runner import Execution

PRICES_FORMAT = 1
RING_DEGREES = (8192, 16384)
# Its slots would take half a minute to set up in the larger ring.
SLOW_RING_DEGREES = (8192,)
MEASUREMENT = Execution(threads=1, repeats=7, repeat_seconds=0.5)
# A price is what is left of a time when the known work is taken off; noise must not leave nothing.
LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Probe:
    kind: str
    # Repeated for each i.
    step: str
    times: int


# Each needs only the kinds above it, but for the few key switches and rescalings of a chain of products.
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


def _price(request: Request, probe: Probe, known: dict[str, float]) -> float | None:
    request.program.write_text(_source(probe), encoding="utf-8")
    outcome = run(request, MEASUREMENT)
    if outcome.record["status"] == "infeasible":
        return None  # Too deep for this ring; the larger one measures it.
    if outcome.record["status"] != "ok":
        raise outcome.error or T2Error(outcome.record["reason"], "wrong")
    work, seconds = outcome.record["circuit"]["work"], outcome.record["seconds"]["eval"]
    unknown = sum(amount for kind, amount in work.items() if kind not in known)
    explained = sum(amount * known.get(kind, 0) for kind, amount in work.items())
    return float(max(seconds - explained, LEAST_SHARE * seconds) / unknown) if probe.kind in work else None


def _scheme_prices(backend: Backend, scheme: str, program: Path) -> dict[str, float]:
    request = Request(program, backend.name, scheme=scheme, optimisation=1)
    if scheme == "cggi":
        probes, requests = (GATE_PROBE,), [replace(request, width=16, optimisation=0, inputs={"x": 1})]
    else:
        request = replace(request, lanes=2, inputs={"x": [1, 0]}, plain_modulus=None if scheme == "ckks" else 65537)
        degrees = SLOW_RING_DEGREES if scheme in backend.slow_schemes else RING_DEGREES
        probes, requests = RING_PROBES, [replace(request, ring_degree=degree) for degree in degrees]
    prices: dict[str, float] = {}
    for probe in probes:
        if measured := [price for request in requests if (price := _price(request, probe, prices))]:
            prices[probe.kind] = float(f"{statistics.geometric_mean(measured):.3g}")
    return prices


def calibrate(backend: Backend) -> Path:
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        program = Path(folder, "probe.t2")
        seconds = {scheme: _scheme_prices(backend, scheme, program) for scheme in backend.capabilities["schemes"]}
    path = own_prices_file(backend)
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".unfinished")
    unfinished.write_text(
        json.dumps({"format": PRICES_FORMAT, "machine": describe_machine(), "seconds": seconds}, indent=1) + "\n"
    )
    return unfinished.replace(path)

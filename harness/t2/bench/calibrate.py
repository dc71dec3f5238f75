"""`t2 calibrate`: times each primitive of a library, in small programs that do little else."""

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from t2.base.drafts import drafting
from t2.base.errors import T2Error
from t2.base.machine import describe_machine
from t2.compiling.prices import own_prices_file
from t2.compiling.request import Request
from t2.runtime.run import run
from t2.runtime.runner import Execution
from t2.toolchain.catalogue import Backend

PRICES_FORMAT = 1
RING_DEGREES = (8192, 16384)
# A backend's slow schemes skip the larger ring, where their slots would take half a minute to set up.
SLOW_RING_DEGREES = (8192,)
MEASUREMENT = Execution(threads=1, repeats=7, repeat_seconds=0.5)
# A shared machine's speed drifts, so the schemes take turns.
ROUNDS = 3
PULL_TO_THE_MEAN = 0.3
FITTING_STEPS = 50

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


def _measure(request: Request, probe: Probe) -> Sample | None:
    request.program.write_text(_source(probe), encoding="utf-8")
    outcome = run(request, MEASUREMENT)
    if outcome.record.status == "infeasible":
        return None  # The probe is too deep for this ring; the larger one measures it.
    if outcome.record.status != "ok":
        raise outcome.error or T2Error(outcome.record.reason, "wrong")
    return outcome.record.circuit.work, outcome.record.seconds["eval"]


def fit_prices(samples: list[Sample]) -> dict[str, float]:
    """Fits prices by least squares on logarithms. A kind of work that is barely seen stays near the others' price."""
    kinds = sorted({kind for work, _ in samples for kind, amount in work.items() if amount > 0})
    amounts = np.array([[work.get(kind, 0) for kind in kinds] for work, _ in samples])
    seconds = np.array([time for _, time in samples])
    pull = PULL_TO_THE_MEAN * (np.eye(len(kinds)) - 1 / len(kinds))
    logs = np.full(len(kinds), np.log(seconds / amounts.sum(axis=1)).mean())
    for _ in range(FITTING_STEPS):
        parts = amounts * np.exp(logs)
        predicted = parts.sum(axis=1)
        slopes = np.vstack([parts / predicted[:, None], pull])
        logs += np.linalg.lstsq(slopes, np.append(np.log(seconds / predicted), -pull @ logs), rcond=None)[0] / 2
    return {kind: float(f"{price:.3g}") for kind, price in zip(kinds, np.exp(logs), strict=True)}


def _scheme_samples(backend: Backend, scheme: str, program: Path) -> list[Sample]:
    request = Request(program, backend.name, scheme=scheme, optimisation=1)
    if scheme == "cggi":
        probes, requests = [GATE_PROBE], [replace(request, width=16, optimisation=0, inputs={"x": 1})]
    else:
        request = replace(request, lanes=2, inputs={"x": [1, 0]}, plain_modulus=None if scheme == "ckks" else 65537)
        degrees = SLOW_RING_DEGREES if scheme in backend.slow_schemes else RING_DEGREES
        probes, requests = [*RING_PROBES], [replace(request, ring_degree=degree) for degree in degrees]
    return [sample for request in requests for probe in probes if (sample := _measure(request, probe))]


def calibrate(backend: Backend) -> Path:
    samples: dict[str, list[Sample]] = {scheme: [] for scheme in backend.capabilities["schemes"]}
    with tempfile.TemporaryDirectory(prefix="t2-") as folder:
        for scheme in [*samples] * ROUNDS:
            samples[scheme] += _scheme_samples(backend, scheme, Path(folder, "probe.t2"))
    seconds = {scheme: fit_prices(own) for scheme, own in samples.items()}
    path = own_prices_file(backend)
    path.parent.mkdir(parents=True, exist_ok=True)
    prices = {"format": PRICES_FORMAT, "machine": describe_machine(), "seconds": seconds}
    with drafting(path) as draft:
        draft.write_text(json.dumps(prices, indent=1) + "\n")
    return path

"""`t2 calibrate`: times each primitive of a library, and fits a price to each kind of work."""

from pathlib import Path

import numpy as np

from t2.base.drafts import drafting
from t2.bench.probes import RING_PROBES, Sample, samples_of, write_prices
from t2.compiling.prices import own_prices_file
from t2.runtime.runner import Execution
from t2.toolchain.catalogue import Backend

RING_DEGREES = (8192, 16384)
# A backend's slow schemes skip the larger ring, where their slots would take half a minute to set up.
SLOW_RING_DEGREES = (8192,)
MEASUREMENT = Execution(threads=1, repeats=7, repeat_seconds=0.5)
# A shared machine's speed drifts, so the schemes take turns.
ROUNDS = 3
PULL_TO_THE_MEAN = 0.3
FITTING_STEPS = 50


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


def calibrate(backend: Backend) -> Path:
    samples: dict[str, list[Sample]] = {scheme: [] for scheme in backend.capabilities["schemes"]}
    for scheme in [*samples] * ROUNDS:
        degrees = SLOW_RING_DEGREES if scheme in backend.slow_schemes else RING_DEGREES
        samples[scheme] += samples_of(backend, scheme, RING_PROBES, degrees, MEASUREMENT)
    path = own_prices_file(backend)
    path.parent.mkdir(parents=True, exist_ok=True)
    with drafting(path) as draft:
        write_prices({scheme: fit_prices(own) for scheme, own in samples.items()}, draft)
    return path

"""What each kind of work costs on each library, and from that a compiled program's predicted time."""

from functools import cache
from pathlib import Path

import msgspec

from t2.base.errors import T2Error
from t2.formats.report import CircuitSummary, Params
from t2.toolchain.cache import cache_folder
from t2.toolchain.catalogue import Backend, all_backends

# A GPU that is kept busy bootstraps about as fast as this many cores.
CORES_IN_A_GPU = 1000


class Prices(msgspec.Struct):
    # For each scheme and kind of work, the time of one unit.
    seconds: dict[str, dict[str, float]]


def own_prices_file(backend: Backend) -> Path:
    """Returns the file that `t2 calibrate` writes, which is preferred to the one in the backend's folder."""
    return cache_folder() / "prices" / f"{backend.name}.json"


@cache
def _prices(name: str) -> dict[str, dict[str, float]]:
    backend = all_backends()[name]
    for path in (own_prices_file(backend), backend.folder / "prices.json"):
        if path.exists():
            try:
                return msgspec.json.decode(path.read_bytes(), type=Prices).seconds
            except (ValueError, msgspec.MsgspecError):
                raise T2Error(f"{path} is damaged; delete it, or run `t2 calibrate {name}`") from None
    return {}


def predicted_seconds(params: Params, circuit: CircuitSummary) -> float | None:
    """Predicts the time of `eval` on one thread or one GPU. Returns None for a backend without prices."""
    name, scheme = params.backend, params.scheme
    prices = _prices(name).get(scheme, {})
    # All work is counted in one unit, so a kind that was not measured takes the price of a key switch.
    usual = prices.get("key_switch", prices.get("bootstrap", all_backends()[name].seconds_per_cost.get(scheme)))
    if usual is None:
        return None
    seconds = sum(amount * prices.get(kind, usual) for kind, amount in circuit.work.items())
    return float(seconds / (CORES_IN_A_GPU if params.device == "gpu" else 1))

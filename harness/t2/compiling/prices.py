"""What each kind of work costs on each library, and from that a compiled program's predicted time."""

from functools import cache
from pathlib import Path

import msgspec

from t2.base.errors import T2Error
from t2.formats.report import CircuitSummary, Params
from t2.toolchain.build import workshop
from t2.toolchain.cache import cache_folder
from t2.toolchain.catalogue import Backend, all_backends

# A GPU that is kept busy bootstraps about as fast as this many cores.
CORES_IN_A_GPU = 1000
# However few bootstraps are ready at once, a GPU takes about this long for them.
SECONDS_FOR_A_GPU_BATCH = 0.004


class Prices(msgspec.Struct):
    # For each scheme and kind of work, the time of one unit.
    seconds: dict[str, dict[str, float]]


def own_prices_file(backend: Backend) -> Path:
    """Returns the file that `t2 calibrate` writes, which is preferred to the one in the backend's folder."""
    return cache_folder() / "prices" / f"{backend.name}.json"


def scaled_prices_file(backend: Backend) -> Path:
    """Returns the file for the shipped prices, scaled to this processor. It lies beside the runner that was timed."""
    return workshop(backend) / "prices.json"


def read_prices(backend: Backend, path: Path) -> dict[str, dict[str, float]]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Prices).seconds
    except (ValueError, msgspec.MsgspecError):
        raise T2Error(f"{path} is damaged; delete it, or run `t2 calibrate {backend.name}`") from None


@cache
def prices_of(name: str) -> dict[str, dict[str, float]]:
    backend = all_backends()[name]
    paths = (own_prices_file(backend), scaled_prices_file(backend), backend.folder / "prices.json")
    return next((read_prices(backend, path) for path in paths if path.exists()), {})


def seconds_for(work: dict[str, float], prices: dict[str, float], usual: float) -> float:
    """All work is counted in one unit, so a kind that was not measured takes the price of a key switch."""
    usual = prices.get("key_switch", prices.get("bootstrap", usual))
    return sum(amount * prices.get(kind, usual) for kind, amount in work.items())


def predicted_seconds(params: Params, circuit: CircuitSummary) -> float | None:
    """Predicts the time of `eval` on one thread or one GPU. Returns None for a backend without prices."""
    prices = prices_of(params.backend).get(params.scheme, {})
    usual = all_backends()[params.backend].seconds_per_cost.get(params.scheme, 0)
    if not prices and not usual:
        return None
    seconds = float(seconds_for(circuit.work, prices, usual))
    return max(seconds / CORES_IN_A_GPU, circuit.depth * SECONDS_FOR_A_GPU_BATCH) if params.device == "gpu" else seconds

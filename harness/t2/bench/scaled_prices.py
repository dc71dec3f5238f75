"""Scales a library's shipped prices to this machine, in a few seconds, once its runner is built."""

from collections.abc import Iterable
from statistics import geometric_mean

from t2.base.drafts import drafting
from t2.base.errors import T2Error
from t2.base.progress import say
from t2.bench.probes import RING_PROBES, samples_of, write_prices
from t2.compiling.prices import prices_of, read_prices, scaled_prices_file, seconds_for
from t2.runtime.runner import Execution
from t2.toolchain.build import runner_path
from t2.toolchain.catalogue import Backend

# Most of a program's time goes on these.
PROBES = [probe for probe in RING_PROBES if probe.kind in ("key_switch", "product")]
RING_DEGREE = 8192
MEASUREMENT = Execution(threads=1, repeats=5, repeat_seconds=0.2)


def _scaled_prices(backend: Backend) -> dict[str, dict[str, float]]:
    """A scheme that is slow to set up is taken to be as much faster or slower as the library's others."""
    shipped = read_prices(backend, backend.folder / "prices.json")
    factors = {
        scheme: geometric_mean(
            seconds / seconds_for(work, prices, 0)
            for work, seconds in samples_of(backend, scheme, PROBES, [RING_DEGREE], MEASUREMENT)
        )
        for scheme, prices in shipped.items()
        if scheme not in backend.slow_schemes
    }
    usual = geometric_mean(factors.values() or [1])
    return {
        scheme: {kind: price * factors.get(scheme, usual) for kind, price in prices.items()}
        for scheme, prices in shipped.items()
    }


def scale_prices(backends: Iterable[Backend]) -> None:
    """Times each backend that is built and was never timed here. A failure only leaves its predictions rougher."""
    for backend in {backend.name: backend for backend in backends}.values():
        path = scaled_prices_file(backend)
        if path.exists() or not (backend.folder / "prices.json").exists() or not runner_path(backend).exists():
            continue
        try:
            with drafting(path) as draft:
                say(f"t2: timing {backend.title} on this machine, once, for its predicted times")
                write_prices(_scaled_prices(backend), draft)
        except (T2Error, OSError) as error:
            say(f"t2: warning: {backend.title} keeps the prices that ship with it: {error}")
        prices_of.cache_clear()

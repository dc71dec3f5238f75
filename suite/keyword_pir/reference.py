import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    entries, size = constants["N"], 1 << min(constants["W"], 62)
    keys = random.choice(size, entries, replace=False)
    return {"keys": keys, "values": random.integers(1, size, entries), "query": np.array(random.choice(keys))}


def outputs(keys: Array, values: Array, query: Array) -> Array:
    return np.array(values[keys == query])

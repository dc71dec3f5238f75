import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    entries = constants["N"]
    wanted = np.arange(entries) == random.integers(entries)
    return {"database": random.integers(1, 10, entries, endpoint=True), "query": wanted.astype(np.int64)}


def outputs(database: Array, query: Array) -> Array:
    return np.where(query == 1, database, 0)

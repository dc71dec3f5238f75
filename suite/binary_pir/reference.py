import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    entries = constants["N"]
    return {"database": random.permutation(32)[:entries], "index": np.array(random.integers(entries))}


def outputs(database: Array, index: Array) -> Array:
    return np.array(database[index])

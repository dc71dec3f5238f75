import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"unsorted": random.integers(0, 15, constants["N"], endpoint=True)}


def outputs(unsorted: Array) -> Array:
    return np.sort(unsorted)

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"v": random.integers(constants["MAX"], size=constants["N"], endpoint=True)}


def outputs(v: Array) -> Array:
    return np.array(v.sum())

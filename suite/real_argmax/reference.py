import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"x": 0.01 * random.permutation(constants["N"]).astype(float)}


def outputs(x: Array) -> Array:
    return np.asarray(np.argmax(x), float)

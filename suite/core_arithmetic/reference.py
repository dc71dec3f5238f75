import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    shape = constants.get("LANES", ())
    return {name: random.integers(2, 15, shape, endpoint=True) for name in "ab"}


def outputs(a: Array, b: Array, constants: dict[str, int]) -> Array:
    return np.array([a + b, a * b, np.roll(a, -1)][constants["OPERATION"]])

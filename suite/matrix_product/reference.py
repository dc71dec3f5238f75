import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {name: random.integers(0, constants["MAX"], (constants["N"],) * 2, endpoint=True) for name in "ab"}


def outputs(a: Array, b: Array) -> Array:
    return a @ b

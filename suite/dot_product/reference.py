import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {name: random.integers(constants["MAX"], size=constants["N"], endpoint=True) for name in "xy"}


def outputs(x: Array, y: Array) -> Array:
    return np.array(x.astype(object) @ y.astype(object))

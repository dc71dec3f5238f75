import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    half = 1 << constants["W"] - 1
    return {"x": np.array(random.integers(half, 2 * half) - 2 * half * constants["SIGNED"])}


def outputs(x: Array, constants: dict[str, int]) -> Array:
    return x % constants["T"]

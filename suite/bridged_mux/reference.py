import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    size, lanes = 1 << constants["W"], constants["LANES"]
    low = -size // 2 * constants["SIGNED"]
    drawn = {name: random.integers(low, low + size, lanes) for name in ("choice", "key", "yes", "no")}
    drawn["key"][::2] = drawn["choice"][::2]
    return drawn


def outputs(choice: Array, key: Array, yes: Array, no: Array) -> Array:
    return np.where(choice == key, yes, no)

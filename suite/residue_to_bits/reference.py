import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"x": np.array(random.integers(constants["T"] // 2 + 1, constants["T"]))}


def outputs(x: Array, constants: dict[str, int]) -> Array:
    size, modulus = 1 << constants["W"], constants["T"]
    if not constants["SIGNED"]:
        return x % size
    return np.array((np.where(2 * x > modulus, x - modulus, x) + size // 2) % size - size // 2)

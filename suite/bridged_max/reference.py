import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    size, lanes = 1 << constants["W"], constants["LANES"]
    low = -size // 2 * constants["SIGNED"]
    return {"x": random.integers(low, low + size, (constants["N"], lanes))}


def outputs(x: Array) -> Array:
    return np.array(x.max(axis=0))

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    size, lanes = 1 << constants["W"], constants["LANES"]
    low = -size // 2 * constants["SIGNED"]
    return {"n": random.integers(2, constants["STEPS"], lanes), "seed": random.integers(low, low + size, (2, lanes))}


def outputs(n: Array, seed: Array) -> Array:
    step = np.array([[0, 1], [1, 1]])
    return np.array([np.linalg.matrix_power(step, index)[0] @ first for index, first in zip(n, seed.T, strict=True)])

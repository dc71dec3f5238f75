import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"seed": random.integers(1, 3, 2, endpoint=True)}


def outputs(seed: Array, constants: dict[str, int]) -> Array:
    step = np.array([[0, 1], [1, 1]])
    return np.array(np.linalg.matrix_power(step, constants["STEPS"])[1] @ seed)

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"seed": np.array([0, 1]), "n": np.array(random.integers(3, constants["N"], endpoint=True))}


def outputs(seed: Array, n: Array) -> Array:
    return np.array(np.linalg.matrix_power([[0, 1], [1, 1]], int(n))[0] @ seed)

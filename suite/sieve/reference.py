import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"zeros": np.zeros(constants["N"], np.int64)}


def outputs(zeros: Array) -> Array:
    numbers = np.arange(1, len(zeros) + 1)
    divisors = (numbers[:, None] % numbers == 0).sum(axis=1)
    return np.array((zeros + (divisors == 2)) * numbers)

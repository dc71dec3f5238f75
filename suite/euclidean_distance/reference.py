import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {name: random.integers(0, constants["MAX"], constants["N"], endpoint=True) for name in "vu"}


def outputs(v: Array, u: Array) -> Array:
    return np.array(np.square((v - u).astype(object)).sum())

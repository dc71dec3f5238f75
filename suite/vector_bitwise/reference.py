import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    a, b = random.integers(2 ** constants["BITS"], size=(2, constants["N"]))
    return {"a": a, "b": b}


def outputs(a: Array, b: Array, constants: dict[str, int]) -> Array:
    return np.array([a & b, a ^ b][constants["OPERATION"]])

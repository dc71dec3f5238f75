import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    # The answer is always true, since a fault would more likely give false.
    a, b = np.sort(random.choice(constants["MAX"] + 1, 2, replace=False))
    return {"a": a, "b": [a, b][constants["OPERATION"]]}


def outputs(a: Array, b: Array, constants: dict[str, int]) -> Array:
    return np.array([a == b, a < b][constants["OPERATION"]], dtype=np.int64)

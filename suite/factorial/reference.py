import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.object_]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    """Later factorials wrap to zero, which would check little."""
    return {"one": np.array(1), "n": np.array(random.integers(3, min(constants["N"], constants["W"]), endpoint=True))}


def outputs(one: Array, n: Array) -> Array:
    return np.array(int(one) * math.factorial(int(n)), object)

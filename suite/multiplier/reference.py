import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.object_]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    """Python's integers, which do not overflow."""
    return {name: np.array(int.from_bytes(random.bytes(constants["W"] // 8)), object) for name in "ab"}


def outputs(a: Array, b: Array) -> Array:
    return np.array(a * b, object)

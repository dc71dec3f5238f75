import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.object_]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    """Python's integers, which do not overflow. The first lane carries through every bit."""
    largest = (1 << constants["W"]) - 1
    a, b = (random.integers(1, largest, constants["LANES"], np.uint64, endpoint=True).astype(object) for _ in "ab")
    a[0], b[0] = largest, 1
    return {"a": a, "b": b}


def outputs(a: Array, b: Array, constants: dict[str, int]) -> Array:
    return np.array([a + b, a - b, a * b, [a // b, a % b]][constants["OPERATION"]])

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    size, lanes = 1 << constants["W"], constants["LANES"]
    low = -size // 2 * constants["SIGNED"]
    features, scores = constants["FEATURES"], constants["OUTPUTS"]
    shapes = {"x": (features,), "cap": (), "weight": (scores, features), "bias": (scores,)}
    return {name: random.integers(low, low + size, (*shape, lanes)) for name, shape in shapes.items()}


def outputs(x: Array, cap: Array, weight: Array, bias: Array) -> Array:
    return np.array(bias + (weight * np.minimum(x, cap)).sum(axis=1))

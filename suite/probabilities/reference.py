import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    rows, features = constants["ROWS"], constants["FEATURES"]
    return {"x": random.uniform(-1, 1, (rows, features)), "w": random.normal(size=features), "bias": np.array(0.25)}


def outputs(x: Array, w: Array, bias: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-(x @ w + bias))))

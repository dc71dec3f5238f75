import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"scores": random.uniform(-constants["RADIUS"], constants["RADIUS"], constants["N"])}


def outputs(scores: Array) -> Array:
    return np.asarray(np.exp(scores) / np.exp(scores).sum())

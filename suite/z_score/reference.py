import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"marks": random.normal(60, 15, constants["N"]).clip(0, 100)}


def outputs(marks: Array) -> Array:
    return np.asarray((marks - marks.mean()) / marks.std())

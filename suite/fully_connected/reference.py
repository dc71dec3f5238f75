import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    shapes = {"x": (constants["INPUTS"],), "weight": (constants["OUTPUTS"], constants["INPUTS"])}
    return {name: random.integers(constants["MAX"], size=shape, endpoint=True) for name, shape in shapes.items()}


def outputs(x: Array, weight: Array) -> Array:
    return weight @ x

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {
        "x": random.integers(0, constants["MAX"], (constants["FEATURES"], constants["SAMPLES"]), endpoint=True),
        "weight": random.integers(1, constants["MAX_WEIGHT"], constants["FEATURES"], endpoint=True),
    }


def outputs(x: Array, weight: Array) -> Array:
    return np.array(np.polyval([-1, 0, 12, 24], (weight @ x).astype(object)))

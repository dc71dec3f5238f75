import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    pixels, hidden, classes = constants["PIXELS"], constants["HIDDEN"], constants["CLASSES"]

    def weights(largest: int, *shape: int) -> Array:
        """None is zero, which would be no work."""
        return random.choice([value for value in range(-largest, largest + 1) if value], shape)

    # The first layer is quantised to 8 bits, the second to 4; a toy network gets toy weights.
    largest = min(pixels, 127)
    return {
        "image": random.integers(0, constants["MAX"], pixels, endpoint=True),
        "hidden_weight": weights(largest, hidden, pixels),
        "hidden_bias": weights(largest, hidden),
        "class_weight": weights(7, classes, hidden),
        "class_bias": weights(largest, classes),
    }


def outputs(image: Array, hidden_weight: Array, hidden_bias: Array, class_weight: Array, class_bias: Array) -> Array:
    return class_weight @ np.square(hidden_weight @ image + hidden_bias) + class_bias

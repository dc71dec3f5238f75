import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, _: dict[str, int]) -> dict[str, Array]:
    def weights(*shape: int) -> Array:
        """None is zero, which would be no work."""
        return random.choice([-2, -1, 1, 2], shape)

    return {
        "image": random.integers(0, 3, (1, 28, 28), endpoint=True),
        "kernel": weights(5, 1, 2, 2),
        "dense": weights(100, 980),
        "last": weights(10, 100),
    }


def outputs(image: Array, kernel: Array, dense: Array, last: Array) -> Array:
    features = np.einsum("cyixj,ocij->oyx", image.reshape(1, 14, 2, 14, 2), kernel).ravel()
    return np.asarray(last @ np.square(dense @ np.square(features)))

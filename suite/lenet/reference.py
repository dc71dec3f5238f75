import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.float64]


def inputs(random: np.random.Generator, _: dict[str, int]) -> dict[str, Array]:
    def weights(gain: float, *shape: int) -> Array:
        """A row sums to about `gain`, so that three squares leave the scores neither tiny nor huge."""
        return random.uniform(-0.5, 1.5, shape) * 2 * gain / int(np.prod(shape[1:]))

    return {
        "image": random.random((1, 28, 28)),
        "first": weights(2, 32, 1, 5, 5),
        "second": weights(1.2, 64, 32, 5, 5),
        "dense": weights(1, 512, 3136),
        "last": weights(1, 10, 512),
    }


def convolved(image: Array, kernels: Array) -> Array:
    windows = sliding_window_view(np.pad(image, [(0, 0), (2, 2), (2, 2)]), (5, 5), axis=(1, 2))[:, ::2, ::2]
    return np.asarray(np.einsum("cyxij,ocij->oyx", windows, kernels))


def outputs(image: Array, first: Array, second: Array, dense: Array, last: Array) -> Array:
    shapes = convolved(np.square(convolved(image, first)), second)
    return last @ np.square(dense @ np.square(shapes).ravel())

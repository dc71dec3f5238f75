import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"image": random.integers(16, size=(constants["ROWS"], constants["COLUMNS"]))}


def outputs(image: Array) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1), (3, 3))
    return np.array((windows * np.ones((3, 3), np.int64)).sum(axis=(2, 3)) // 9)

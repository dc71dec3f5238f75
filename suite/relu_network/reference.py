from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def inputs(_: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    saved = dict(np.load(Path(__file__).with_name("digits.npz")))
    del saved["digits"]
    return saved | {"pixels": saved["pixels"][: constants["IMAGES"]]}


def outputs(pixels: Array, hidden_weight: Array, hidden_bias: Array, digit_weight: Array, digit_bias: Array) -> Array:
    return np.asarray(np.maximum(pixels @ hidden_weight + hidden_bias, 0) @ digit_weight + digit_bias)

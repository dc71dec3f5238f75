import zlib

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"message": random.integers(0, 256, constants["BYTES"])}


def outputs(message: Array) -> Array:
    return np.array(zlib.crc32(bytes(message.tolist())))

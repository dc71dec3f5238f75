import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    return {"message": random.integers(0, 256, constants["BYTES"])}


def outputs(message: Array) -> Array:
    """The remainder of the message, times x^8, on division by x^8 + x^2 + x + 1."""
    remainder = int.from_bytes(bytes(message.tolist())) << 8
    while remainder.bit_length() > 8:
        remainder ^= 0x107 << (remainder.bit_length() - 9)
    return np.array(remainder)

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def _times(a: int, b: int) -> int:
    """In the field of 256 elements."""
    product = 0
    for bit in reversed(range(8)):
        product = product << 1 ^ (product >> 7) * 0x11B ^ (b >> bit & 1) * a
    return product


def _substitutions() -> Array:
    powers = [1]
    while len(powers) < 255:
        powers.append(_times(powers[-1], 3))
    inverses = np.zeros(256, np.int64)
    inverses[powers] = np.roll(powers[::-1], 1)
    return np.array(np.bitwise_xor.reduce([inverses * 0x101 >> 8 - turn & 0xFF for turn in range(5)]) ^ 0x63)


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    key_bytes = 16 if constants["SCHEDULE"] else 16 * (constants["ROUNDS"] + 1)
    return {"key": random.integers(256, size=key_bytes), "block": random.integers(256, size=16)}


def outputs(key: Array, block: Array, constants: dict[str, int]) -> Array:
    table, rounds, constant = _substitutions(), constants["ROUNDS"], 1
    words = list(key.reshape(-1, 4))
    while len(words) < 4 * (rounds + 1):
        last = words[-1]
        if len(words) % 4 == 0:
            last, constant = table[np.roll(last, -1)] ^ [constant, 0, 0, 0], _times(constant, 2)
        words.append(words[-4] ^ last)

    # Each row here is one of the standard's columns.
    state = block.reshape(4, 4) ^ words[:4]
    for number in range(1, rounds + 1):
        state = np.column_stack([np.roll(table[state[:, row]], -row) for row in range(4)])
        if number < 10:
            terms = [np.vectorize(_times)(np.roll(state, -i, 1), factor) for i, factor in enumerate((2, 3, 1, 1))]
            state = np.bitwise_xor.reduce(terms)
        state = state ^ words[4 * number : 4 * number + 4]
    return np.array(state)

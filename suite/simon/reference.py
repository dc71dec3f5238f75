import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.object_]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    """Python's integers, which do not overflow."""
    shapes = {"key": constants["KEY"] // constants["W"], "block": 2}
    return {
        name: random.integers(1 << constants["W"], size=shape, dtype=np.uint64).astype(object)
        for name, shape in shapes.items()
    }


def outputs(key: Array, block: Array, constants: dict[str, int]) -> Array:
    width, rounds, words = constants["W"], constants["ROUNDS"], len(key)
    ones = (1 << width) - 1

    def turn(word: int, steps: int) -> int:
        return (word << steps % width | word >> -steps % width) & ones

    def scramble(word: int) -> int:
        return turn(word, 1) & turn(word, 8) ^ turn(word, 2)

    # z0 and z1 repeat these, and z2 and z3 are those two with every other bit inverted.
    u = 0b1000111011111001001100001011010 if width in (24, 32) else 0b1111101000100101011000011100110
    keys = list(key)
    for i in range(rounds - words):
        z = (u >> 30 - i % 31 & 1) ^ (width > 24 and i % 2)
        mixed = turn(keys[-1], -3) ^ (keys[-3] if words == 4 else 0)
        keys.append(ones - 3 ^ z ^ keys[-words] ^ mixed ^ turn(mixed, -1))

    x, y = block
    for k in keys[:rounds][:: -1 if constants.get("DECRYPT") else 1]:
        x, y = (y, x ^ scramble(y) ^ k) if constants.get("DECRYPT") else (y ^ scramble(x) ^ k, x)
    return np.array([x, y], object)

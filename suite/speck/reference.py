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
    width = constants["W"]
    size, (alpha, beta) = 1 << width, (7, 2) if width == 16 else (8, 3)

    def turn(word: int, steps: int) -> int:
        return (word << steps % width | word >> -steps % width) % size

    def forwards(x: int, y: int, k: int) -> tuple[int, int]:
        x = (turn(x, -alpha) + y) % size ^ k
        return x, turn(y, beta) ^ x

    def backwards(x: int, y: int, k: int) -> tuple[int, int]:
        y = turn(x ^ y, -beta)
        return turn(((x ^ k) - y) % size, alpha), y

    keys, rest = [key[0]], list(key[1:])
    for i in range(constants["ROUNDS"] - 1):
        word, k = forwards(rest.pop(0), keys[-1], i)
        rest.append(word)
        keys.append(k)

    x, y = block
    for k in reversed(keys) if constants.get("DECRYPT") else keys:
        x, y = (backwards if constants.get("DECRYPT") else forwards)(x, y, k)
    return np.array([x, y], object)

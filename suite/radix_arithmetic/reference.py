import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.object_]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    """Python's integers, which do not overflow. The first lanes have the largest columns and the longest carries."""
    ones, lanes = (1 << constants["W"]) - 1, constants["LANES"]
    drawn = random.integers(0, ones, (lanes, 2), np.uint64, endpoint=True).astype(object)
    worst = [(ones, ones), (ones, 1), (0, 1), (ones - 1, ones), (0, 0), (0, ones)][: lanes - 1]
    drawn[: len(worst)] = np.array(worst, object).reshape(-1, 2)
    return {"a": drawn[:, 0], "b": drawn[:, 1]}


def outputs(a: Array, b: Array, constants: dict[str, int]) -> Array:
    steps, chain = constants["STEPS"], a
    for _ in range(steps):
        chain = (chain * chain + b) % (1 << constants["W"])
    return np.array([a + b, a - b, a * b, (a < b) * 1, a << steps, a >> steps, chain][constants["OPERATION"]])

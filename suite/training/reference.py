import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    x = random.uniform(-1, 1, (constants["ROWS"], constants["FEATURES"]))
    return {"x": x, "y": (x @ random.normal(size=constants["FEATURES"]) > 0).astype(float)}


def samples(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    drawn = [inputs(random, constants) for _ in range(16)]
    return {name: np.array([each[name] for each in drawn]) for name in "xy"}


def outputs(x: Array, y: Array, constants: dict[str, int]) -> Array:
    w = np.zeros(x.shape[1])
    for _ in range(constants["STEPS"]):
        w -= (1 / (1 + np.exp(-x @ w)) - y) @ x / len(x)
    return w

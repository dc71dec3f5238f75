import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    tags, rows, lanes = constants["TAGS"], constants["ROWS"], constants["LANES"]
    codes = np.array([random.choice(3**tags, rows, replace=False) for _ in range(lanes)]).T
    pattern = np.stack([codes // 3**tag % 3 for tag in range(tags)], axis=1)
    count = random.integers(0, 31, (rows, 3, lanes), endpoint=True)
    return {"known": random.integers(3, size=(tags, lanes)), "pattern": pattern, "count": count}


def outputs(known: Array, pattern: Array, count: Array) -> Array:
    return np.array(np.einsum("rl,rgl->gl", (pattern == known).all(axis=1), count))

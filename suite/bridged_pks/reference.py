import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    size, lanes = 1 << constants["W"], constants["LANES"]
    low = -size // 2 * constants["SIGNED"]
    entries = constants["N"]
    keyword = np.array([low + random.choice(size, entries, replace=False) for _ in range(lanes)]).T
    query = keyword[random.integers(entries, size=lanes), np.arange(lanes)]
    return {"query": query, "keyword": keyword, "value": random.integers(low, low + size, (entries, lanes))}


def outputs(query: Array, keyword: Array, value: Array) -> Array:
    return np.take_along_axis(value, (keyword == query).argmax(axis=0, keepdims=True), axis=0)

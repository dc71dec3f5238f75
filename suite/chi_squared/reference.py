import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    counts = random.integers(1, constants["MAX"], 3, endpoint=True)
    return dict(zip(("n0", "n1", "n2"), counts, strict=True))


def outputs(n0: Array, n1: Array, n2: Array) -> Array:
    n0, n1, n2 = np.array([n0, n1, n2]).astype(object)
    alleles = np.array([2 * n0 + n1, 2 * n2 + n1], object)
    pairs = np.outer(alleles, alleles)
    return np.array([(4 * n0 * n2 - n1**2) ** 2, 2 * pairs[0, 0], pairs[0, 1], 2 * pairs[1, 1]], object)

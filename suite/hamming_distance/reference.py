import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    v, other = random.integers(0, 15, (2, constants["N"]), endpoint=True)
    # Half the positions agree, so that both outcomes of the test are checked.
    return {"v": v, "u": np.where(random.permutation(constants["N"]) % 2 == 0, v, other)}


def outputs(v: Array, u: Array) -> Array:
    return np.array(np.count_nonzero(v != u))

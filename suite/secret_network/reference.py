import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, Array]:
    pixels, hidden, classes, words = (
        *(constants[name] for name in ("PIXELS", "HIDDEN", "CLASSES")),
        2 ** constants["W"],
    )
    return {
        "image": random.integers(min(words, 256), size=pixels),
        "hidden_weight": random.integers(words, size=(hidden, pixels)),
        "class_weight": random.integers(words, size=(classes, hidden)),
    }


def outputs(image: Array, hidden_weight: Array, class_weight: Array, constants: dict[str, int]) -> Array:
    words = 2 ** constants["W"]
    totals = hidden_weight @ image % words
    active = (totals * totals + totals) % words if constants["RELU"] else np.where(totals < words // 2, 1, -1)
    scores: Array = class_weight @ active
    return scores

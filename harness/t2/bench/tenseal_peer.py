"""The distance and the matrix product in TenSEAL's own operations, as its users would write them."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import tenseal

from t2.inputs.files import Inputs
from t2.runtime.checking import without_warm_up
from t2.runtime.runner import Execution

# Ring degrees and their primes' sizes, smallest first. SEAL refuses any that is under 128-bit security.
CHAINS = ((4096, [60, 46]), (4096, [36, 36, 37]), (8192, [60, 60, 60]))
# This scale leaves room for a product and its sums in one prime, so that TenSEAL need not rescale.
SCALE = 2.0**22
# The error allowed, as a share of the largest value. It is far looser than T2's own promise.
CKKS_TOLERANCE = 1e-3

Evaluation = Callable[[], list[Any]]


@dataclass(frozen=True)
class PeerRun:
    # The TenSEAL type that the run uses: "vector" or "tensor".
    form: str
    ring_degree: int
    log_qp: int
    samples: list[float]
    max_error: float


def _distance(encrypt: Callable[[Any], Any], v: Any, u: Any) -> Evaluation:
    first, second = encrypt(v), encrypt(u)

    def evaluate() -> list[Any]:
        difference = first - second
        return [difference.dot(difference)]

    return evaluate


def _tensor_product(encrypt: Callable[[Any], Any], a: Any, b: Any) -> Evaluation:
    left, right = encrypt(a), encrypt(b)
    return lambda: [left.mm(right)]


def _rows_by_columns(encrypt: Callable[[Any], Any], a: Any, b: Any) -> Evaluation:
    rows, columns = [*map(encrypt, a)], [*map(encrypt, np.transpose(b).tolist())]
    return lambda: [row.dot(column) for row in rows for column in columns]


FORMS: dict[str, dict[str, Callable[..., Evaluation]]] = {
    "euclidean_distance": {"vector": _distance, "tensor": _distance},
    "matrix_product": {"vector": _rows_by_columns, "tensor": _tensor_product},
}


def _encrypter(scheme: str, form: str, ring_degree: int, bits: list[int], plain_modulus: int) -> Callable[[Any], Any]:
    kind = getattr(tenseal.SCHEME_TYPE, scheme.upper())
    context = tenseal.context(kind, ring_degree, plain_modulus, bits, tenseal.ENCRYPTION_TYPE.SYMMETRIC, n_threads=1)
    context.generate_relin_keys()
    context.generate_galois_keys()
    if scheme == "ckks":
        context.global_scale, context.auto_rescale = SCALE, False
    return lambda values: getattr(tenseal, f"{scheme}_{form}")(context, values)


def _decrypted(results: list[Any]) -> Any:
    plain = (result.decrypt() for result in results)
    return np.concatenate([np.ravel(value if isinstance(value, list) else value.raw) for value in plain])


def measure(
    benchmark: str, scheme: str, inputs: Inputs, expected: list[float], execution: Execution
) -> Iterator[PeerRun]:
    """Times each of TenSEAL's types under the first of `CHAINS` in which its result is right."""
    largest = max(map(abs, expected))
    tolerance = CKKS_TOLERANCE * largest if scheme == "ckks" else 0
    for form, prepare in FORMS[benchmark].items():
        for ring_degree, bits in CHAINS:
            step = 2 * ring_degree
            odd_numbers = range(math.ceil(2 * largest / step) * step + 1, 2**40, step)
            prime = next(n for n in odd_numbers if all(n % divisor for divisor in range(3, math.isqrt(n) + 1)))
            evaluate = prepare(_encrypter(scheme, form, ring_degree, bits, prime), **inputs)
            samples: list[float] = []
            while not samples or (len(samples) < execution.repeats and sum(samples) < execution.repeat_seconds):
                start = time.perf_counter()
                results = evaluate()
                samples.append(time.perf_counter() - start)
            error = float(np.abs(_decrypted(results) - expected).max())
            if error <= tolerance:
                yield PeerRun(form, ring_degree, sum(bits), without_warm_up(samples), error)
                break

"""Digests of what ciphertexts hold. Two circuits that agree on a digest can share that ciphertext, under one key."""

import hashlib
from bisect import bisect_left, bisect_right
from functools import partial
from itertools import chain, pairwise
from operator import le

import msgspec
from msgspec.structs import replace

from t2.formats.circuit import Client, Declaration, Placement

DIGEST_BYTES = 12


def _digest(value: object) -> str:
    return hashlib.blake2b(msgspec.json.encode(value), digest_size=DIGEST_BYTES).hexdigest()


class Interface:
    """One of a client's parts, with its secrets known by the names of their inputs instead of by their positions."""

    def __init__(self, part: Client) -> None:
        self._part = part
        self._declarations = [each for each in part.declarations if each.first_secret is not None]
        self._starts = [each.first_secret or 0 for each in self._declarations]

    def inputs_in(self, placement: Placement) -> list[Declaration]:
        placed = list(filter(partial(le, 0), chain.from_iterable(placement.secrets)))
        secrets = [min(placed), max(placed)] if placed else []
        # Only a ciphertext that holds several inputs needs its secrets sorted.
        if len({bisect_right(self._starts, secret) for secret in secrets}) > 1:
            secrets = sorted(placed)
        ends = [*(bisect_left(secrets, start) for start in self._starts), len(secrets)]
        positions = [position for position, (first, end) in enumerate(pairwise(ends)) if first < end]
        return sorted((self._declarations[position] for position in positions), key=lambda each: each.name)

    def _described(self, placement: Placement) -> object:
        inputs = self.inputs_in(placement)
        # Literals mean something only in their own program.
        if not inputs or inputs[0].low is None:
            return placement, self._part.digest
        numbers = {each.first_secret: number for number, each in enumerate(inputs)}

        def renamed(secret: int) -> int:
            start = self._starts[bisect_right(self._starts, secret) - 1]
            return (secret - start) * len(inputs) + numbers[start]

        first = inputs[0].first_secret or 0
        is_renamed = first > 0 or len(inputs) > 1
        rows = [
            [-1 if secret < 0 else secret - first if len(inputs) == 1 else renamed(secret) for secret in row]
            if is_renamed
            else row
            for row in placement.secrets
        ]
        return replace(placement, secrets=rows), [replace(each, first_secret=0) for each in inputs]

    def upload_digests(self) -> list[str]:
        return [_digest([self._described(each), self._part.params.input_scale]) for each in self._part.uploads()]

    def state_digest(self) -> str:
        state = self._part.state
        held = [(self._described(each.layout), each.form) for each in state.ciphertexts] if state else []
        return _digest([held, state and state.computation])

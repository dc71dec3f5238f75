"""The client's only work on secrets: placing them in slots, and joining the slots that come back."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

Number = int | float


def number(value: Number | str) -> Number:
    """The compiler writes integers beyond 64 bits as strings."""
    return int(value) if isinstance(value, str) else value


def place_secrets(client: dict[str, Any], secrets: list[Number | str]) -> list[list[list[Number]]]:
    """The rows of slots to encrypt, for each input ciphertext."""
    modulus = client["params"]["plain_modulus"]

    def slot(secret: int, bit: int) -> Number:
        if secret < 0:
            return 0
        if bit >= 0:
            return int(secrets[secret]) >> bit & 1
        return int(secrets[secret]) % int(modulus) if modulus else float(secrets[secret])

    placed = []
    for layout in client["inputs"]:
        bits = layout.get("bits") or [[-1] * len(row) for row in layout["secrets"]]
        placed.append([list(map(slot, *rows)) for rows in zip(layout["secrets"], bits, strict=True)])
    return placed


def join_outputs(client: dict[str, Any], decrypted: list[list[Number]]) -> list[Number]:
    """Every encrypted value that the program prints, in order."""
    readings = (
        decrypted[reading[0]][reading[1]] if isinstance(reading, list) else number(reading)
        for reading in client["readings"]
    )
    prints = (event for event in client["events"] if "text" in event)
    return [_join(client, event, readings) for event in prints for _ in range(event["count"])]


def _join(client: dict[str, Any], event: dict[str, Any], readings: Iterator[Number]) -> Number:
    if width := int(event["width"]):
        word = sum(int(bit) << position for position, bit in enumerate(islice(readings, width)))
        return word - (word >> (width - 1) << width) if event["signed"] else word
    value, modulus = next(readings), client["params"]["plain_modulus"]
    return value - int(modulus) if modulus and not client["wraps"] and 2 * value > modulus else value


def by_print(client: dict[str, Any], encrypted_values: list[Number]) -> list[list[Number]]:
    """One list for each print, public ones too."""
    remaining = iter(encrypted_values)
    return [
        list(map(number, event["public"])) if "public" in event else list(islice(remaining, event["count"]))
        for event in client["events"]
        if "time" not in event
    ]

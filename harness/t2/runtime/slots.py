"""The client's only work on secrets: placing them in slots, and joining the slots that come back."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

Number = int | float


def number(value: Number | str) -> Number:
    """The compiler writes integers beyond 64 bits as strings."""
    return int(value) if isinstance(value, str) else value


def place_secrets(client: dict[str, Any], secrets: Sequence[Number | str]) -> list[list[list[Number]]]:
    """The rows of slots to encrypt, for each input ciphertext."""
    modulus = client["params"]["plain_modulus"]

    def slot(width: int, secret: int, bit: int) -> Number:
        if secret < 0:
            return 0
        if bit >= 0:
            return int(secrets[secret]) >> bit & (1 << width) - 1
        return int(secrets[secret]) % int(modulus) if modulus else float(secrets[secret])

    placed = []
    for layout in client["inputs"]:
        bits = layout.get("bits") or [[-1] * len(row) for row in layout["secrets"]]
        fill = partial(slot, layout.get("width", 1))
        placed.append([list(map(fill, *rows)) for rows in zip(layout["secrets"], bits, strict=True)])
    return placed


def join_outputs(client: dict[str, Any], decrypted: list[list[Number]]) -> list[Number]:
    """Every encrypted value that the program prints, in order."""
    readings = (
        decrypted[reading[0]][reading[1]] if isinstance(reading, list) else number(reading)
        for reading in client["readings"]
    )
    events = [event for event in client["events"] if "text" in event for _ in range(event["count"])]
    leasts = client.get("least", [None] * len(events))
    return [_join(client, event, readings, least) for event, least in zip(events, leasts, strict=True)]


def _join(client: dict[str, Any], event: dict[str, Any], readings: Iterator[Number], least: int | None) -> Number:
    """`least` is set where the value is one residue of `bridged`."""
    width, modulus = int(event["width"]), client["params"]["plain_modulus"]
    if least is not None:
        value = least + (int(next(readings)) - least) % int(modulus)
    elif width:
        positions = range(0, width, client["params"].get("digit_bits", 1))
        value = sum(round(digit) << position for position, digit in zip(positions, readings, strict=False))
    else:
        read = next(readings)
        return read - int(modulus) if modulus and not client["wraps"] and 2 * read > modulus else read
    offset = 1 << width - 1 if event["signed"] else 0
    return (value + offset) % (1 << width) - offset if width else value


def by_print(client: dict[str, Any], encrypted_values: list[Number]) -> list[list[Number]]:
    """One list for each print, public ones too."""
    remaining = iter(encrypted_values)
    return [
        list(map(number, event["public"])) if "public" in event else list(islice(remaining, event["count"]))
        for event in client["events"]
        if "time" not in event
    ]

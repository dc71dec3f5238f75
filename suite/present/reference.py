import numpy as np

SBOX = [int(digit, 16) for digit in "C56B90AD3EF84712"]


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, int]:
    return {"key": int.from_bytes(random.bytes(10)), "block": int.from_bytes(random.bytes(8))}


def outputs(key: int, block: int, constants: dict[str, int]) -> int:
    for counter in range(1, constants["ROUNDS"] + 1):
        mixed = f"{block ^ key >> 16:016x}"
        substituted = int("".join(f"{SBOX[int(digit, 16)]:x}" for digit in mixed), 16)
        block = sum((substituted >> bit & 1) << (16 * bit % 63 if bit < 63 else 63) for bit in range(64))
        key = (key << 61 | key >> 19) % 2**80
        key = (SBOX[key >> 76] << 76 | key % 2**76) ^ counter << 15
    return block ^ key >> 16

"""The block ciphers against their designers' test vectors and FIPS 197."""

import numpy as np
import pytest

from support import compiled, reference_of, source_of, values

SMALL_KEY, LARGE_KEY = [0x0100, 0x0908, 0x1110, 0x1918], [0x0706050403020100, 0x0F0E0D0C0B0A0908]
# The name, the rounds, the key, the plaintext and the ciphertext.
VECTORS = [
    ("simon", 32, SMALL_KEY, [0x6565, 0x6877], [0xC69B, 0xE9BB]),
    ("simon", 68, LARGE_KEY, [0x6373656420737265, 0x6C6C657661727420], [0x49681B1E1E54FE3F, 0x65AA832AF84E0BBC]),
    ("speck", 22, SMALL_KEY, [0x6574, 0x694C], [0xA868, 0x42F2]),
    ("speck", 32, LARGE_KEY, [0x6C61766975716520, 0x7469206564616D20], [0xA65D985179783265, 0x7860FEDF5C570D18]),
]
AES_VECTORS = [
    ("000102030405060708090a0b0c0d0e0f", "00112233445566778899aabbccddeeff", "69c4e0d86a7b0430d8cdb78070b4c55a"),
    ("2b7e151628aed2a6abf7158809cf4f3c", "3243f6a8885a308d313198a2e0370734", "3925841d02dc09fbdc118597196a0b32"),
]


def check(name, constants, width, key, block, expected, **options):
    """The program, and the benchmark's own reference too."""
    defines = [f"{name}={value}" for name, value in constants.items()]
    assert (
        values(source_of(name), width=width, defines=defines, inputs={"key": key, "block": block}, **options)
        == expected
    )
    outputs = reference_of(name)
    kind = int if name == "aes" else object
    assert outputs(np.array(key, kind), np.array(block, kind), constants).ravel().tolist() == expected


@pytest.mark.parametrize(("name", "rounds", "key", "plaintext", "ciphertext"), VECTORS)
def test_simon_and_speck_both_ways(name, rounds, key, plaintext, ciphertext):
    width = 16 if key is SMALL_KEY else 64
    constants = {"W": width, "BLOCK": 2 * width, "KEY": len(key) * width, "ROUNDS": rounds}
    check(name, constants, width, key, plaintext, ciphertext)
    check(name, constants | {"DECRYPT": 1}, width, key, ciphertext, plaintext, encoding="lut")


@pytest.mark.slow
def test_simon_encrypted():
    name, rounds, *vector = VECTORS[0]
    check(name, {"W": 16, "ROUNDS": rounds}, 16, *vector, backend="tfhe")


@pytest.mark.parametrize(("vector", "encoding"), [(AES_VECTORS[0], "bin"), (AES_VECTORS[1], "lut")])
def test_aes(vector, encoding):
    check("aes", {"ROUNDS": 10}, 8, *(list(bytes.fromhex(text)) for text in vector), encoding=encoding)


@pytest.mark.parametrize("encoding", ["bin", "lut"])
def test_aes_with_its_key_schedule_takes_at_most_40000_bootstraps(encoding):
    assert compiled(source_of("aes"), "tfhe", width=8, encoding=encoding)["circuit"]["bootstrap"] <= 40_000

"""The block ciphers against their designers' test vectors and the standards."""

import numpy as np
import pytest

from support import compiled, reference_of, source_of, values

SMALL_KEY, LARGE_KEY = [0x0100, 0x0908, 0x1110, 0x1918], [0x0706050403020100, 0x0F0E0D0C0B0A0908]
# The name, the rounds, the key, the plaintext and the ciphertext.
VECTORS = [
    ("simon", 32, SMALL_KEY, [0x6565, 0x6877], [0xC69B, 0xE9BB]),
    ("simon", 68, LARGE_KEY, [0x6373656420737265, 0x6C6C657661727420], [0x49681B1E1E54FE3F, 0x65AA832AF84E0BBC]),
    ("simon", 36, [0x020100, 0x0A0908, 0x121110, 0x1A1918], [0x726963, 0x20646E], [0x6E06A5, 0xACF156]),
    ("simon", 44, [0x03020100, 0x0B0A0908, 0x13121110, 0x1B1A1918], [0x656B696C, 0x20646E75], [0x44C8FC20, 0xB9DFA07A]),
    ("simon", 52, [0x050403020100, 0x0D0C0B0A0908], [0x2072616C6C69, 0x702065687420], [0x602807A462B4, 0x69063D8FF082]),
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
    width = -(-max(plaintext).bit_length() // 8) * 8
    constants = {"W": width, "BLOCK": 2 * width, "KEY": len(key) * width, "ROUNDS": rounds}
    check(name, constants, width, key, plaintext, ciphertext)
    check(name, constants | {"DECRYPT": 1}, width, key, ciphertext, plaintext, encoding="lut")


@pytest.mark.slow
def test_simon_encrypted():
    name, rounds, *vector = VECTORS[0]
    check(name, {"W": 16, "BLOCK": 32, "KEY": 64, "ROUNDS": rounds}, 16, *vector, backend="tfhe")


@pytest.mark.parametrize(("vector", "encoding"), [(AES_VECTORS[0], "bin"), (AES_VECTORS[1], "lut")])
def test_aes(vector, encoding):
    check("aes", {"ROUNDS": 10}, 8, *(list(bytes.fromhex(text)) for text in vector), encoding=encoding)


@pytest.mark.parametrize(
    ("name", "rounds", "key", "block", "expected"),
    [
        ("present", 31, 0, 0, 0x5579C1387B228445),
        ("present", 31, 2**80 - 1, 0, 0xE72C46C0F5945049),
        ("present", 31, 0, 2**64 - 1, 0xA112FFC72F68417B),
        ("present", 31, 2**80 - 1, 2**64 - 1, 0x3333DCD3213210D2),
        ("des", 16, 0x133457799BBCDFF1, 0x0123456789ABCDEF, 0x85E813540F0AB405),
        ("des", 16, 0x0123456789ABCDEF, int.from_bytes(b"Now is t"), 0x3FA40E8A984D4815),
        ("des", 16, 0x0101010101010101, 0x8000000000000000, 0x95F8A5E5DD31D900),
    ],
)
def test_present_and_des(name, rounds, key, block, expected):
    assert values(source_of(name), inputs={"key": key, "block": block}, encoding="bin") == [expected]
    assert reference_of(name)(key, block, {"ROUNDS": rounds}) == expected


@pytest.mark.parametrize("encoding", ["bin", "lut"])
def test_aes_with_its_key_schedule_takes_at_most_40000_bootstraps(encoding):
    assert compiled(source_of("aes"), "tfhe", width=8, encoding=encoding)["circuit"]["bootstrap"] <= 40_000

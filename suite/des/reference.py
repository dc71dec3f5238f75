"""FIPS 46-3, on arrays of bits. The standard numbers them from 1."""

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.int64]

INITIAL = np.array([first - 8 * step for first in (58, 60, 62, 64, 57, 59, 61, 63) for step in range(8)])
EXPANSION = np.array([(4 * box + offset - 1) % 32 + 1 for box in range(8) for offset in range(6)])
KEY_CHOICE = [
    *(57, 49, 41, 33, 25, 17, 9, 1, 58, 50, 42, 34, 26, 18, 10, 2, 59, 51, 43, 35, 27, 19, 11, 3, 60, 52, 44, 36),
    *(63, 55, 47, 39, 31, 23, 15, 7, 62, 54, 46, 38, 30, 22, 14, 6, 61, 53, 45, 37, 29, 21, 13, 5, 28, 20, 12, 4),
]
ROUND_CHOICE = [
    *(14, 17, 11, 24, 1, 5, 3, 28, 15, 6, 21, 10, 23, 19, 12, 4, 26, 8, 16, 7, 27, 20, 13, 2),
    *(41, 52, 31, 37, 47, 55, 30, 40, 51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32),
]
PERMUTATION = [
    *(16, 7, 20, 21, 29, 12, 28, 17, 1, 15, 23, 26, 5, 18, 31, 10),
    *(2, 8, 24, 14, 32, 27, 3, 9, 19, 13, 30, 6, 22, 11, 4, 25),
]
SHIFTS = [1, 1, 2, 2, 2, 2, 2, 2, 1, 2, 2, 2, 2, 2, 2, 1]
BOXES = [
    "E4D12FB83A6C59070F74E2D1A6CB953841E8D62BFC973A50FC8249175B3EA06D",
    "F18E6B34972DC05A3D47F28EC01A69B50E7BA4D158C6932FD8A13F42B67C05E9",
    "A09E63F51DC7B428D709346A285ECBF1D6498F30B12C5AE71AD069874FE3B52C",
    "7DE3069A1285BC4FD8B56F03472C1AE9A690CB7DF13E52843F06A1D8945BC72E",
    "2C417AB6853FD0E9EB2C47D150FA3986421BAD78F9C5630EB8C71E2D6F09A453",
    "C1AF92680D34E75BAF427C9561DE0B389EF528C3704A1DB6432C95FABE17608D",
    "4B2EF08D3C975A61D0B7491AE35C2F8614BDC37EAF6805926BD814A7950FE23C",
    "D2846FB1A93E50C71FD8A374C56B0E927B419CE206ADF35821E74A8DFC90356B",
]


def _bits(value: int, width: int) -> Bits:
    return np.array(list(f"{value:0{width}b}"), np.int64)


def _number(bits: Bits) -> int:
    return int("".join(map(str, bits)), 2)


def inputs(random: np.random.Generator, constants: dict[str, int]) -> dict[str, int]:
    return {name: int.from_bytes(random.bytes(8)) for name in ("key", "block")}


def outputs(key: int, block: int, constants: dict[str, int]) -> int:
    halves = _bits(key, 64)[np.array(KEY_CHOICE) - 1].reshape(2, 28)
    left, right = _bits(block, 64)[INITIAL - 1].reshape(2, 32)
    for shift in SHIFTS[: constants["ROUNDS"]]:
        halves = np.roll(halves, -shift, axis=1)
        groups = (right[EXPANSION - 1] ^ halves.ravel()[np.array(ROUND_CHOICE) - 1]).reshape(8, 6)
        digits = "".join(box[_number(six[[0, 5, 1, 2, 3, 4]])] for box, six in zip(BOXES, groups, strict=True))
        left, right = right, left ^ _bits(int(digits, 16), 32)[np.array(PERMUTATION) - 1]
    return _number(np.concatenate([right, left])[np.argsort(INITIAL)])

"""Each word operation against Python's integers, which know nothing of the reference interpreter."""

import itertools

import pytest

from support import program, targets, values


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def operations(width, kind):
    mask = (1 << width) - 1

    def signed(value):
        return (value & mask) - ((value & mask) >> (width - 1) << width)

    def count(value):
        return min(value & mask, width)

    def rotated(value, steps):
        return (value & mask) << steps % width | (value & mask) >> (width - steps % width)

    return {
        "a + b": lambda a, b: a + b,
        "a - b": lambda a, b: a - b,
        "a * b": lambda a, b: a * b,
        "a * a": lambda a, _: a * a,
        "a / b": lambda a, b: truncated(a, b) if b else (1 if a < 0 else -1),
        "a % b": lambda a, b: a - b * truncated(a, b) if b else a,
        "a & b": lambda a, b: a & b,
        "a | b": lambda a, b: a | b,
        "a ^ b": lambda a, b: a ^ b,
        "~a": lambda a, _: ~a,
        "-a": lambda a, _: -a,
        "!a": lambda a, _: not a,
        "a && b": lambda a, b: bool(a and b),
        "a || b": lambda a, b: bool(a or b),
        "a << b": lambda a, b: a << count(b),
        "a >>> b": lambda a, b: (a & mask) >> count(b),
        "a >> b": lambda a, b: (a if kind == "EncUint" else signed(a)) >> count(b),
        "a == b": lambda a, b: a == b,
        "a != b": lambda a, b: a != b,
        "a < b": lambda a, b: a < b,
        "a <= b": lambda a, b: a <= b,
        "a > b": lambda a, b: a > b,
        "a >= b": lambda a, b: a >= b,
        "a ? b : a": lambda a, b: b if a & 1 else a,
        "min(a, b)": min,
        "max(a, b)": max,
        "abs(a)": lambda a, _: abs(a),
        "rotl(a, b)": rotated,
        "rotr(a, b)": lambda a, b: rotated(a, -b),
    }, (signed if kind == "EncSint" else lambda value: value & mask)


def check(kind, width, pairs, only=None, public_b=False, **options):
    table, wrap = operations(width, kind)
    chosen = {text: table[text] for text in only or table}
    pairs = [(wrap(a), wrap(b)) for a, b in pairs]
    word = kind if kind == "EncInt" else f"{kind}<{width}>"
    prints = "".join(f"print({text});" for text in chosen)
    source = program(
        f"for (int i = 0; i < x.size; i++) {{ {word} a = x[i], b = y[i]; {prints} }}",
        f"input {word} x[{len(pairs)}]; input {'int' if public_b else word} y[{len(pairs)}];",
    )
    inputs = {"x": [a for a, _ in pairs], "y": [b for _, b in pairs]}
    expected = [wrap(int(operation(a, b))) for a, b in pairs for operation in chosen.values()]
    assert values(source, width=width, inputs=inputs, **options) == expected


@pytest.mark.sweep(sample="lut-False-2-EncSint")
@pytest.mark.parametrize("kind", ["EncInt", "EncUint", "EncSint"])
@pytest.mark.parametrize("optimisation", [0, 2])
@pytest.mark.parametrize("public_b", [False, True])
@pytest.mark.parametrize("encoding", ["bin", "lut"])
def test_every_pair_of_4_bit_words(kind, optimisation, public_b, encoding):
    pairs = itertools.product(range(16), repeat=2)
    check(kind, 4, pairs, public_b=public_b, optimisation=optimisation, encoding=encoding)


@pytest.mark.sweep(sample="2")
@pytest.mark.parametrize("modulus", [2, 65537])
def test_every_pair_of_4_bit_words_as_ring_arithmetic(modulus):
    check("EncSint", 4, itertools.product(range(16), repeat=2), scheme="bfv", plain_modulus=modulus, optimisation=1)


@pytest.mark.sweep(sample="8-EncSint")
@pytest.mark.parametrize("kind", ["EncInt", "EncSint"])
@pytest.mark.parametrize("width", [1, 5, 8, 32, 64, 128])
def test_edge_values(kind, width):
    top = 1 << (width - 1)
    edges = [0, 1, top - 1, top, -1, width]
    pairs = (
        itertools.product(edges, repeat=2)
        if width <= 32
        else [(-1, -1), (top, -1), (top - 1, 0), (-1, 1), (top, width - 1), (0, top)]
    )
    check(kind, width, pairs)


@pytest.mark.sweep(sample="seal-bin-bgv")
@pytest.mark.parametrize("target", targets("bin", "lut", plain=False))
def test_every_unit_encrypted(target):
    check("EncSint", 3, [(-3, 2)], **target)


@pytest.mark.parametrize("target", targets("bin", schemes=["cggi"], plain=False))
def test_baseline_units_encrypted(target):
    check("EncInt", 4, [(11, 6)], ["a + b", "a - b", "a * b", "a < b", "a ? b : a"], optimisation=0, **target)


INTEGER_OPERATIONS = {
    "a == b": lambda a, b: a == b,
    "a != b": lambda a, b: a != b,
    "a < b": lambda a, b: a < b,
    "a >= b": lambda a, b: a >= b,
    "min(a, b)": min,
    "max(a, b)": max,
    "abs(a)": lambda a, _: abs(a),
    "!a": lambda a, _: not a,
    "~a": lambda a, _: ~a,
    "a ? b : 2": lambda a, b: a * b + (1 - a) * 2,
}


@pytest.mark.parametrize("target", targets("int"))
@pytest.mark.parametrize("optimisation", [0, 2])
def test_integer_comparisons(target, optimisation):
    pairs = list(itertools.product(range(-2, 3), repeat=2)) if target["backend"] == "plain" else [(-2, 1)]
    prints = "".join(f"print({text});" for text in INTEGER_OPERATIONS)
    source = program(
        f"for (int i = 0; i < x.size; i++) {{ EncInt a = x[i], b = y[i]; {prints} }}",
        f"input EncInt x[{len(pairs)}] in -2..2, y[{len(pairs)}] in -2..2;",
    )
    inputs = {"x": [a for a, _ in pairs], "y": [b for _, b in pairs]}
    expected = [int(operation(a, b)) for a, b in pairs for operation in INTEGER_OPERATIONS.values()]
    assert values(source, inputs=inputs, optimisation=optimisation, **target) == expected


@pytest.mark.parametrize("optimisation", [0, 2])
def test_order_is_circular_under_a_given_modulus(optimisation):
    source = program("for (int i = 0; i < 17; i++) { print(x[i] < 3); print(x[i] - 5); }", "input EncInt x[17];")
    expected = [value for x in range(17) for value in (int((x - 3) % 17 > 8), (x - 5) % 17)]
    assert values(source, inputs={"x": list(range(17))}, plain_modulus=17, optimisation=optimisation) == expected

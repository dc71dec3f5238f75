"""Depth, products and primes on the ring schemes, above -O0."""

import itertools
import math

import pytest

from support import compiled, execute, program, targets, values


def circuit(body, declarations, **options):
    return compiled(program(body, declarations), "seal", **{"optimisation": 1} | options)["circuit"]


@pytest.mark.parametrize(
    ("step", "depth", "products"),
    [("y *= x[i];", 4, 15), ("y *= x[0];", 4, 4), ("y = y * x[0] + x[i];", 4, 17)],
    ids=["tree", "squares", "horner"],
)
def test_a_chain_of_products_is_balanced(step, depth, products):
    body, declarations = f"EncInt y = x[0]; for (int i = 1; i < 16; i++) {step} print(y);", "input EncInt x[16];"
    assert circuit(body, declarations, plain_modulus=65537, optimisation=0)["depth"] == 15
    balanced = circuit(body, declarations, plain_modulus=65537)
    assert (balanced["depth"], balanced["mul"]) == (depth, products)


def test_like_terms_are_collected():
    body = "EncInt a = x, b = y; for (int i = 0; i < 30; i++) { EncInt c = a + b; a = b; b = c; } print(b);"
    counts = circuit(body, "input EncInt x in 0..1, y in 0..1;")
    assert (counts["add"], counts["mul_plain"]) == (1, 2)


@pytest.mark.parametrize("target", targets("int", "fp", plain=False))
def test_a_last_product_is_decrypted_without_relinearising(target):
    source = program("print(x * y + y * y - 3);", "input EncInt x in 0..9, y in 0..9;")
    record = execute(source, inputs={"x": 7, "y": 9}, **target)
    assert (round(record["outputs"][0][0]), record["circuit"]["relin"]) == (141, 0)


@pytest.mark.parametrize("target", targets("int", "fp", "bin"))
def test_a_program_whose_secrets_all_cancel(target):
    assert values(program("print(x - x + 2);", "input EncInt x in 0..9;"), inputs={"x": 7}, **target) == [2]


@pytest.mark.parametrize("backend", ["seal", "lattigo"])
def test_bfv_drops_the_primes_that_later_products_do_not_need(backend):
    source = program("EncInt y = x; for (int i = 0; i < 8; i++) y = y * y + 1; print(y);", "input EncInt x;")
    options = {"inputs": {"x": 3}, "plain_modulus": 65537, "scheme": "bfv"}
    baseline, dropping = (execute(source, backend, optimisation=level, **options) for level in (0, 1))
    assert dropping["outputs"] == baseline["outputs"]
    assert (baseline["circuit"]["rescale"], dropping["circuit"]["rescale"] > 2) == (0, True)
    assert dropping["circuit"]["predicted_cost"] < 0.75 * baseline["circuit"]["predicted_cost"]


COMPARISONS = {
    "a < b": lambda a, b: a < b,
    "a >= b": lambda a, b: a >= b,
    "a == b": lambda a, b: a == b,
    "abs(a - b)": lambda a, b: abs(a - b),
    "min(a, b)": min,
    "max(a, b)": max,
    "a < b ? b - a : a - b": lambda a, b: abs(a - b),
}


@pytest.mark.parametrize("expression", COMPARISONS)
@pytest.mark.parametrize("ranges", [((0, 15), (0, 15)), ((-7, 2), (-1, 11)), ((3, 4), (4, 4))])
@pytest.mark.parametrize("modulus", [None, 65537])
def test_comparisons_are_right_over_their_whole_range(expression, ranges, modulus):
    pairs = list(itertools.product(*(range(low, high + 1) for low, high in ranges)))
    declarations = "input EncInt a in {}..{}, b in {}..{};".format(*ranges[0], *ranges[1])
    source = program(f"print_batched({expression}, {len(pairs)});", declarations)
    inputs = {"a": [a for a, _ in pairs], "b": [b for _, b in pairs]}
    expected = [int(COMPARISONS[expression](*pair)) for pair in pairs]
    printed = values(source, inputs=inputs, lanes=len(pairs), plain_modulus=modulus)
    assert printed == ([value % modulus for value in expected] if modulus else expected)


@pytest.mark.parametrize("expression", COMPARISONS)
@pytest.mark.parametrize("largest", [15, 255])
def test_a_comparison_costs_one_polynomial_over_its_range_whatever_the_modulus(expression, largest):
    declarations = f"input EncInt a in 0..{largest}, b in 0..{largest};"
    counts = circuit(f"print({expression});", declarations, plain_modulus=2**31 - 1)
    assert counts["depth"] <= math.log2(2 * largest + 2)
    assert counts["mul"] <= 2 * math.sqrt(2 * largest)


@pytest.mark.parametrize(("expression", "depth"), [("a + b", 5), ("a < b", 5), ("a == b", 4), ("a * b", 9)])
def test_16_bit_words_take_logarithmic_depth(expression, depth):
    assert circuit(f"print({expression});", "input EncInt a, b;", width=16)["depth"] <= depth


def test_a_parity_is_a_tree_where_xor_costs_a_product():
    source = program("EncInt y; for (int i = 0; i < 32; i++) y ^= x[i]; print(y);", "input EncInt x[32];")
    assert compiled(source, "lattigo", width=1, optimisation=1)["circuit"]["depth"] == 5


LOOK_UPS = [
    "y ^= k == i ? x[i] : 0;",
    "y |= k == i ? x[i] : 0;",
    "y = k == i ? x[i] : y;",
    "if (k != i) {} else y = x[i];",
]


@pytest.mark.parametrize("step", LOOK_UPS)
def test_cases_that_exclude_one_another_are_summed(step):
    source = program(f"EncInt y; for (int i = 0; i < 16; i++) {{ {step} }} print(y);", "input EncInt x[16], k;")
    assert compiled(source, "lattigo", width=4, optimisation=1)["circuit"]["depth"] == 3


@pytest.mark.parametrize("step", LOOK_UPS)
@pytest.mark.parametrize("label", ["i", "i / 2", "i % 5"])
def test_a_look_up_is_right_for_every_index_even_if_its_cases_overlap(step, label):
    loop = f"for (int i = 0; i < 7; i++) {{ {step.replace(' i ', f' {label} ').replace(' i)', f' {label})')} }}"
    source = program(f"EncInt y; {loop} print_batched(y, 8);", "input EncInt x[7], k;")
    options = {"inputs": {"x": [3, 5, 6, 7, 1, 7, 2], "k": [*range(8)]}, "lanes": 8, "width": 3, "scheme": "bfv"}
    assert values(source, optimisation=1, **options) == values(source, optimisation=0, **options)


@pytest.mark.parametrize(
    ("body", "products"),
    [
        ("print(a + b);", 2),
        ("print(a & b); print(a | b); print(a ^ b);", 1),
        ("print(a < b ? a : b); print(a < b ? b : a);", 3),
    ],
    ids=["adder", "gates", "exchange"],
)
def test_gates_on_the_same_bits_share_a_product(body, products):
    counts = compiled(program(body, "input EncInt a, b;"), "lattigo", width=3, optimisation=1)["circuit"]
    assert counts["mul"] <= 3 * products


@pytest.mark.parametrize("backend", ["seal", "lattigo"])
def test_each_further_exchange_adds_a_depth_of_two(backend):
    def depth(steps):
        loop = f"for (int i = 0; i < {steps}; i++) y = i % 2 ? min(y, x[i]) : (y <= x[i] ? x[i] : y);"
        source = program(f"EncInt y = x[9]; {loop} print(y);", "input EncInt x[10];")
        return compiled(source, backend, width=4, optimisation=1)["circuit"]["depth"]

    assert depth(9) - depth(5) <= 2 * 4


@pytest.mark.sweep(sample="2-EncUint<3>")
@pytest.mark.parametrize(("kind", "low"), [("EncUint<3>", 0), ("EncSint<3>", -4)])
@pytest.mark.parametrize("modulus", [2, 65537])
def test_a_run_of_exchanges_sorts_every_triple(kind, low, modulus):
    exchanges = f"""{kind} lesser = min(x[0], x[1]); x[1] = max(x[1], x[0]); x[0] = lesser;
        lesser = x[1] <= x[2] ? x[1] : x[2]; x[2] = x[1] > x[2] ? x[1] : x[2]; x[1] = lesser;
        if (x[1] < x[0]) {{ lesser = x[1]; x[1] = x[0]; x[0] = lesser; }}"""
    source = program(
        f"{kind} x[3] = given; for (int i = 0; i < 3; i++) {{ {exchanges} }}"
        "for (int i = 0; i < 3; i++) print_batched(x[i], 512);",
        f"input {kind} given[3];",
    )
    triples = list(itertools.product(range(low, low + 8), repeat=3))
    inputs = {"given": [list(column) for column in zip(*triples, strict=True)]}
    record = execute(source, inputs=inputs, lanes=512, scheme="bfv", plain_modulus=modulus, optimisation=1)
    assert list(zip(*record["outputs"], strict=True)) == [tuple(sorted(triple)) for triple in triples]
    assert record["circuit"]["depth"] <= 2 * 9 + 2


def test_a_product_that_sums_share_waits_for_their_rescaling():
    body = "for (int i = 1; i <= 6; i++) { EncDouble y = 0.3 * a + (0.1 + i) * b + (0.2 + i) * c; print(y * y); }"
    assert circuit(body, "input EncDouble a in -1..1, b in -1..1, c in -1..1;")["rescale"] == 6

"""Words as digits, on CGGI and in CKKS slots."""

import itertools
import random

import pytest

from cggi_audit import largest_variance, read_circuit, sums_of_copies
from random_programs import layered_program, word_network
from support import compiled, execute, program, targets, values
from t2.base.errors import T2Error
from t2.bench.matrix import Selection, run_cell
from t2.runtime.runner import Execution

IN_THE_CLEAR = [target for target in targets("radix") if "plain" in target.id]
ENCRYPTED = targets("radix", plain=False)
CKKS = {"encoding": "radix", "scheme": "ckks"}
FORMS = [
    *["a + b", "a - b", "a * b", "-a", "~a", "a & b", "a | b", "a ^ b", "a < b", "a >= b", "a == b", "a != 3"],
    *["min(a, b)", "max(a, b)", "abs(a)", "a << b", "a >> b", "a >>> b", "rotl(a, b)", "rotr(a, b)", "a * 7 - b"],
    *["a << 3", "a >> 1", "rotl(a, 2)", "(EncSint<11>) a", "(EncUint<3>) a", "a && b", "a > b ? a - b : b * b"],
]
ONES = (1 << 64) - 1


def in_lanes(forms, kind, pairs, **options):
    a, b = zip(*pairs, strict=True)
    source = program("".join(f"print_batched({form}, {len(a)});" for form in forms), f"input {kind} a, b;")
    return execute(source, lanes=len(a), inputs={"a": list(a), "b": list(b)}, **options)


def bootstraps(expression, width=64, lanes=32768, **options):
    source = program(f"print_batched({expression}, {lanes});", "input EncInt a, b, c;")
    return compiled(source, "lattigo", width=width, lanes=lanes, **CKKS | options)["circuit"]["bootstrap"]


@pytest.mark.sweep(sample="ckks-EncSint<5>")
@pytest.mark.parametrize("level", [0, 1, 2])
@pytest.mark.parametrize(("kind", "numbers"), [("EncUint<5>", range(32)), ("EncSint<5>", range(-16, 16))])
@pytest.mark.parametrize("target", IN_THE_CLEAR)
def test_every_operator_for_all_operands(target, kind, numbers, level):
    forms = FORMS + ["a / b", "a % b"] * (target["scheme"] == "cggi")
    pairs = list(itertools.product(numbers, repeat=2))
    sums, *_ = in_lanes(forms, kind, pairs, optimisation=level, **target)["outputs"]
    assert sums == [numbers[(a + b - numbers.start) % 32] for a, b in pairs]


@pytest.mark.sweep(sample="cggi")
@pytest.mark.parametrize("target", IN_THE_CLEAR)
def test_random_programs_agree_with_the_reference_interpreter(target):
    ran = 0
    for seed in range(90):
        rng = random.Random(seed)
        source, options = layered_program(rng, "bin") if seed % 3 == 0 else word_network(rng)
        if target["scheme"] == "cggi" or not {"/", "%"} & set(source) or seed % 3 == 0:
            execute(source, optimisation=seed // 3 % 3, **target, **options)
            ran += 1
    assert ran >= 60


@pytest.mark.parametrize("level", [0, 1])
def test_no_sum_on_cggi_passes_the_noise_bound(level):
    for seed in range(25):
        source, options = word_network(random.Random(seed), copies=1)
        client, operations = read_circuit(source, "tfhe", encoding="radix", optimisation=level, **options)
        assert largest_variance(client, operations) <= client["params"]["largest_norm"] ** 2
        assert sums_of_copies(operations) == 0


@pytest.mark.sweep(sample="tfhe")
@pytest.mark.parametrize("target", ENCRYPTED)
def test_every_operator_encrypted(target):
    forms = FORMS + ["a / b", "a % b"] * (target["scheme"] == "cggi")
    pairs = [(-19, 3)] if target["scheme"] == "cggi" else [(-19, 3), (31, 31), (-32, -1), (0, 5)]
    in_bits = in_lanes(forms, "EncSint<6>", pairs, encoding="bin")["outputs"]
    assert in_lanes(forms, "EncSint<6>", pairs, insecure=target["scheme"] == "ckks", **target)["outputs"] == in_bits


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.sweep(sample="2")
def test_the_worst_64_bit_cases_in_every_slot_of_a_small_ring(level):
    rng = random.Random(level)
    pairs = [(ONES, ONES), (ONES, 1), (0, 1), (ONES - 1, ONES)]
    pairs += [(rng.getrandbits(64), rng.getrandbits(64)) for _ in range(508)]
    options = CKKS | {"backend": "lattigo", "insecure": True, "optimisation": level}
    record = in_lanes(["a + b", "a * b", "a < b"], "EncUint<64>", pairs, **options)
    assert record["outputs"][1] == [a * b & ONES for a, b in pairs]
    assert (record["params"]["slots"], record["margin_bits"] > 20) == (512, True)


@pytest.mark.slow
def test_a_chain_of_products_does_not_drift():
    def margin(steps):
        source = program(
            f"EncInt x = a; for (int i = 0; i < {steps}; i++) x = x * x + a; print_batched(x, 256);", "input EncInt a;"
        )
        options = {"width": 8, "lanes": 256, "inputs": {"a": list(range(256))}, "insecure": True}
        return execute(source, "lattigo", **CKKS, **options)["margin_bits"]

    assert margin(20) > margin(2) - 2


def test_lanes_rotate_and_public_rows_join_in():
    body = "EncInt row = {1, 20, 255}, x = a * row; rotate_left(x, 1); print_batched(x, 4); print(sum_lanes(a));"
    options = {"lanes": 4, "width": 8, "inputs": {"a": [200, 13, 2, 99]}, "insecure": True}
    assert values(program(body, "input EncInt a;"), backend="lattigo", **CKKS, **options) == [4, 254, 0, 200, 58]


def test_the_widest_words_on_tfhe():
    a, b = (1 << 128) - 5, (1 << 127) + 9
    assert in_lanes(["a + b"], "EncUint<128>", [(a, b)], backend="tfhe", encoding="radix")["outputs"] == [[b - 5]]


def test_the_gpu_gets_the_circuit_that_the_cpu_runs():
    source, options = word_network(random.Random(1))
    on = [compiled(source, "tfhe", encoding="radix", device=device, **options) for device in ("cpu", "gpu")]
    assert on[0]["circuit"]["hash"] == on[1]["circuit"]["hash"]


def test_bootstraps_for_64_bits():
    operations = ["a + b", "a - b", "a * b", "a < b", "a << 2", "a >>> 1"]
    for expression, most in zip(operations, [31, 31, 46, 32, 16, 16], strict=True):
        assert 16 <= bootstraps(expression, optimisation=0) <= most
        assert bootstraps(expression) == 16
    assert bootstraps("a >>> 49") == 4


def test_digits_share_bootstraps_where_the_lanes_leave_room():
    assert [bootstraps(expression, lanes=512) for expression in ("a * b", "a + b", "a < b", "a >>> 1")] == [6, 4, 3, 1]
    assert bootstraps("a * b + b * c - c", lanes=2048) <= 7
    assert [bootstraps(expression, lanes=16384) for expression in ("a + b", "a >>> 1")] == [16, 8]


def carry_chains(width, count, rng):
    """Pairs whose sums and differences pass carries along runs of digits."""
    ones = (1 << width) - 1
    pairs = [(ones, ones), (ones, 1), (0, 1), (ones - 1, ones), (0, 0)]
    while len(pairs) < count:
        a, near = rng.getrandbits(width), rng.getrandbits(2) << rng.randrange(width)
        pairs.append((a, rng.choice([ones - a + near, a + near, a - near, rng.getrandbits(width)]) & ones))
    return pairs


@pytest.mark.parametrize("width", [3, 9, 20, 21, 64, 67, 128])
def test_carries_that_look_ahead_are_right(width):
    forms = [*(form for form in FORMS if "b)" not in form and "> b" not in form), "a * b - a - b - 77", "-(a + a + a)"]
    pairs = carry_chains(width, 64, random.Random(width))
    record = in_lanes(forms, f"EncUint<{width}>", pairs, **CKKS)
    assert "side by side" in record["circuit"]["layout"]["kind"]
    assert record["outputs"][:3] == [
        [f(a, b) % 2**width for a, b in pairs] for f in (int.__add__, int.__sub__, int.__mul__)
    ]


@pytest.mark.parametrize("lanes", [5, 32])
def test_shared_bootstraps_encrypted(lanes):
    pairs = carry_chains(64, lanes, random.Random(lanes))
    record = in_lanes(["a * b + a", "a < b"], "EncUint<64>", pairs, backend="lattigo", insecure=True, **CKKS)
    assert record["outputs"] == [[(a * b + a) & ONES for a, b in pairs], [int(a < b) for a, b in pairs]]
    assert (record["circuit"]["bootstrap"] <= 8, record["margin_bits"] > 20) == (True, True)


@pytest.mark.parametrize("backend", ["plain", "lattigo"])
def test_every_printed_lane_of_a_scalar_is_right_where_bootstraps_are_shared(backend):
    body = "EncInt s; for (int i = 0; i < 5; i++) if (a[i] <= x) s++; s += x; print_batched(s, 3);"
    source, inputs = program(body, "input EncInt a[5] in 0..3, x in 0..3;"), {"a": [2, 2, 2, 1, 2], "x": 1}
    record = execute(source, inputs=inputs, width=3, backend=backend, insecure=True, optimisation=2, **CKKS)
    assert "side by side" in record["circuit"]["layout"]["kind"]
    assert record["outputs"] == [[2, 2, 2]]


def test_carries_travel_once_for_a_whole_sum():
    assert bootstraps("a * b + b * c - c + a - 12345") == 16
    assert bootstraps("a + b + c", optimisation=0) == 2 * 31


def test_the_high_half_of_a_product():
    expression = "(EncUint<64>) ((EncUint<128>) a * b >> 64)"
    assert bootstraps(expression) == 31
    assert in_lanes([expression], "EncUint<64>", [(ONES, ONES), (3, 5)], **CKKS)["outputs"] == [[ONES - 1, 0]]


@pytest.mark.parametrize("target", ENCRYPTED)
def test_a_table_of_a_small_integer(target):
    table = [(37 * i * i + 11) % 256 for i in range(16)]
    source = program("print(table[x]); print(x * x / 3);", "input EncInt x in 0..15; input int table[16];")
    record = execute(source, width=8, inputs={"x": 13, "table": table}, insecure=target["scheme"] == "ckks", **target)
    assert record["outputs"] == [[table[13]], [56]]
    assert record["circuit"]["bootstrap"] <= (1 if target["scheme"] == "ckks" else 8)


@pytest.mark.parametrize(
    ("expression", "options", "message"),
    [
        ("a / b", {}, "'/' has no efficient form"),
        ("a % 10", {}, "'%' has no efficient form"),
        ("a + b", {"security": 192}, "one set of parameters"),
        ("a + b", {"adder": "ripple"}, "words of bits"),
    ],
)
def test_refusals(expression, options, message):
    with pytest.raises(T2Error, match=message) as refusal:
        bootstraps(expression, **options)
    assert refusal.value.status == "unsupported"


def test_a_power_of_two_divides():
    assert in_lanes(["a / 32", "a % 32", "a % 1"], "EncUint<12>", [(3001, 0)], **CKKS)["outputs"] == [[93], [25], [0]]


@pytest.mark.slow
def test_the_paper_s_cells_match_their_references_in_the_clear():
    for cell in Selection("radix", backends=["plain"], encodings=["radix"], optimisations=[2]).cells():
        if cell.scheme == "cggi" or cell.width == 8 or cell.size.startswith("comparison"):
            assert run_cell(cell, Execution()).status == "ok", str(cell)

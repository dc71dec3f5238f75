"""Choosing the adder and the divider, and slots modulo 2."""

import itertools
import random

import pytest

from support import compiled, execute, program, values
from t2.base.errors import T2Error
from t2.bench.matrix import Selection, run_cell
from t2.runtime.runner import Execution

OPERATIONS = "print_batched(a + b, N); print_batched(a - b, N); print_batched(a * b, N);"
DIVISION = "print_batched(a / b, N); print_batched(a % b, N);"


@pytest.mark.sweep(sample="bfv-EncUint<4>-0")
@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize("kind", ["EncUint<4>", "EncSint<3>"])
@pytest.mark.parametrize("scheme", ["cggi", "bfv"])
def test_every_choice_of_units_gives_the_same_for_all_operands(scheme, kind, level):
    a, b = zip(*itertools.product(range(16) if "Uint" in kind else range(-4, 4), repeat=2), strict=True)
    source = program(OPERATIONS + DIVISION, f"const int N = {len(a)}; input {kind} a, b;")
    options = {"scheme": scheme, "lanes": len(a), "optimisation": level, "inputs": {"a": list(a), "b": list(b)}}
    usual = values(source, encoding="bin", **options)
    for adder, divider in itertools.product(("ripple", "lookahead"), ("restoring", "non-restoring")):
        assert values(source, encoding="bin", adder=adder, divider=divider, **options) == usual


@pytest.mark.parametrize("level", [0, 2])
def test_the_flags_choose_the_circuit(level):
    def circuit(expression, width, **units):
        source = program(f"print({expression});", "input EncInt a, b;")
        return compiled(source, scheme="bfv", width=width, plain_modulus=2, optimisation=level, **units)["circuit"]

    for expression in ("a + b", "a - b"):
        assert [circuit(expression, 32, adder=adder)["depth"] for adder in ("ripple", "lookahead")] == [31, 6]
    assert circuit("a * b", 32, adder="lookahead")["depth"] < circuit("a * b", 32, adder="ripple")["depth"]
    assert len({circuit("a / b", 4, divider=divider)["hash"] for divider in ("restoring", "non-restoring")}) == 2


@pytest.mark.sweep(sample="256-2")
@pytest.mark.parametrize(("lanes", "width"), [(256, 2), (630, 5), (756, 2), (1024, 2), (1800, 1)])
def test_helib_fills_every_slot_modulo_2(lanes, width):
    rng = random.Random(lanes)
    inputs = {name: [rng.getrandbits(width) for _ in range(lanes)] for name in "ab"}
    source = program("print_batched(a * b + 1, N);", f"const int N = {lanes}; input EncInt a, b;")
    record = execute(
        source,
        "helib",
        scheme="bgv",
        security=128,
        width=width,
        lanes=lanes,
        inputs=inputs,
        batch=True,
        plain_modulus=2,
    )
    assert record["params"]["slots"] == lanes
    assert record["noise_budget"] >= record["circuit"]["planned_noise_budget"]


def test_lanes_that_rotate_take_no_slots_modulo_2():
    def slots(body):
        source = program(f"EncInt x = a; {body} print_batched(x * a, 8);", "input EncInt a;")
        return compiled(source, "helib", width=2, lanes=8, plain_modulus=2)["params"]["slots"]

    assert [slots("x += 1;"), slots("rotate_left(x, 1);")] == [256, 1]


@pytest.mark.slow
def test_the_paper_s_cells_match_their_references_in_the_clear():
    cells = [cell for cell in Selection("arithmetic", backends=["plain"]).cells() if cell.scheme == "bfv"]
    assert len(cells) == 18
    for cell in cells:
        assert run_cell(cell, Execution()).status == "ok", str(cell)


def test_a_batch_that_fits_no_row_blames_its_lanes():
    source = program("print(sum_lanes(x));", "input EncInt x in 0..1;")
    with pytest.raises(T2Error, match="131072 lanes, with their rotations, do not fit"):
        compiled(source, "seal", lanes=131072, batch=True)

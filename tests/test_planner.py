"""The noise model against the libraries' measured noise, and the parameters against the security table."""

import pytest

from support import compiled, execute, program, targets
from t2.errors import T2Error

LARGEST_LOG_QP = {
    128: {1024: 26, 2048: 53, 4096: 106, 8192: 214, 16384: 430, 32768: 868},
    192: {2048: 36, 4096: 73, 8192: 147, 16384: 297, 32768: 597},
    256: {2048: 27, 4096: 56, 8192: 114, 16384: 230, 32768: 462},
}

STEPS = {
    "squares": "y *= y;",
    "mixed": "EncInt r = y; rotate_left(r, 1); y = y * (r + x) * 32000 - x;",
    "masks": "EncInt mask = {3, 1, 4, 1}; y = y * mask + x;",
    "wide sums": "y *= y; for (int k = 0; k < 12; k++) y += y;",
}


def chain(step, depth):
    return program(
        f"EncInt y = x; for (int i = 0; i < {depth}; i++) {{ {step} }} print_batched(y, 4);", "input EncInt x;"
    )


@pytest.mark.parametrize("target", targets("int", plain=False))
@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("depth", [1, 3, 6])
def test_measured_noise_is_within_the_plan(target, step, depth):
    record = execute(
        chain(STEPS[step], depth), inputs={"x": [65536, 2, 40000, 7]}, plain_modulus=65537, lanes=4, **target
    )
    # Libraries round the budget down to whole bits.
    assert record["noise_budget"] + 1 >= record["circuit"]["planned_noise_budget"]
    assert record["params"]["log_qp"] <= LARGEST_LOG_QP[128][record["params"]["ring_degree"]]


@pytest.mark.parametrize("target", targets("int", "fp", plain=False))
@pytest.mark.parametrize("security", [128, 192, 256])
def test_each_security_level(target, security):
    source = program("print(x * x * x - x);", "input EncInt x in -9..9;")
    record = execute(source, inputs={"x": -9}, security=security, **target)
    assert round(record["outputs"][0][0]) == -720
    assert record["params"]["security_bits"] == security
    assert record["params"]["log_qp"] <= LARGEST_LOG_QP[security][record["params"]["ring_degree"]]


@pytest.mark.parametrize("target", targets("fp", plain=False))
@pytest.mark.parametrize("precision", [8, 20, 32])
@pytest.mark.parametrize("optimisation", [0, 2])
def test_precision_holds_at_the_ends_of_the_range(target, precision, optimisation):
    source = program(
        "EncDouble y = x; for (int i = 0; i < 3; i++) { rotate_left(y, 1);"
        "y = 0.5 * y * x + 0.25 * x; } print_batched(y, 4);",
        "input EncDouble x in -1..1;",
    )
    record = execute(
        source, inputs={"x": [1, -1, 1, 1]}, lanes=4, precision=precision, optimisation=optimisation, **target
    )
    assert 0 < record["max_error"] <= 2**-precision


def test_precision_follows_the_true_size_not_a_loose_interval():
    source = program("print((x + 1) * (x + 1) - x * x - 2 * x);", "input EncDouble x in 0..1000;")
    assert execute(source, "seal", inputs={"x": 1000})["outputs"] == [[pytest.approx(1, abs=2**-20)]]


@pytest.mark.parametrize(
    ("expression", "largest"),
    [("(x - y) * (x - y) - 90 - 10", 100), ("min(x, 2) * max(y, 8)", 20), ("(x < y) ? 40 : -3", 40)],
)
def test_modulus_is_the_least_prime_that_the_ranges_allow(expression, largest):
    source = program(f"print({expression});", "input EncInt x in 0..10, y in 0..10;")
    least = next(n for n in range(2 * largest + 1, 999) if all(n % d for d in range(2, n)))
    assert compiled(source, "seal", optimisation=0)["params"]["plain_modulus"] == least


def test_too_deep_is_refused_with_both_depths():
    with pytest.raises(T2Error, match=r"needs depth 60, and depth \d+ is available") as refusal:
        compiled(chain("y *= y;", 60), "seal", plain_modulus=65537)
    assert refusal.value.status == "infeasible"
    assert "cggi" in refusal.value.shown


def test_only_the_rotation_keys_used_are_made():
    source = program("EncInt x = {1, 2}, y = x; rotate_left(x, 37); rotate_right(y, 1); print_batched(x * y, 2);")
    params = compiled(source, "seal")["params"]
    assert params["rotation_keys"] == [37, params["ring_degree"] // 2 - 1]

"""The noise model against the libraries' measured noise, and the parameters against the security table."""

import runpy

import pytest

from support import ROOT, compiled, execute, program, require, targets
from t2.base.errors import T2Error
from t2.toolchain.catalogue import all_backends, libraries

SWEEP = runpy.run_path(ROOT / "scripts" / "sweep_planner.py")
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
    if not record["params"]["insecure"]:
        assert record["params"]["log_qp"] <= LARGEST_LOG_QP[128][record["params"]["ring_degree"]]


@pytest.mark.parametrize("target", targets("int", "fp", plain=False))
@pytest.mark.parametrize("security", [128, 192, 256])
def test_each_security_level(target, security):
    source = program("print(x * x * x - x);", "input EncInt x in -9..9;")
    record = execute(source, inputs={"x": -9}, security=security, **target)
    assert round(record["outputs"][0][0]) == -720
    assert record["params"]["security_bits"] == security
    assert record["params"]["log_qp"] <= LARGEST_LOG_QP[security][record["params"]["ring_degree"]]


@pytest.mark.parametrize("target", targets("int", "fp", plain=False))
@pytest.mark.parametrize("security", [192, 256])
def test_a_sum_alone_skips_the_ring_that_has_no_secure_modulus(target, security):
    source = program("print(x + y);", "input EncInt x in 0..99, y in 0..99;")
    record = execute(source, inputs={"x": 99, "y": 45}, security=security, **target)
    assert round(record["outputs"][0][0]) == 144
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


@pytest.mark.parametrize("target", targets("fp", plain=False))
@pytest.mark.parametrize("ring_degree", [8192, 16384])
def test_a_fresh_rotation_keeps_its_precision_under_a_large_special_prime(target, ring_degree):
    # The error gathers in the first slot, and varies with the key.
    source = program("EncDouble y = x; rotate_left(y, 1); print_batched(y, 4);", "input EncDouble x in 0..15;")
    for _ in range(4):
        record = execute(source, inputs={"x": [9, 3, 15, 0]}, lanes=4, ring_degree=ring_degree, **target)
        assert record["max_error"] <= 15 * 2**-20


@pytest.mark.parametrize("target", targets("fp", plain=False))
@pytest.mark.parametrize("precision", [2, 8])
def test_a_product_at_low_precision(target, precision):
    source = program("print(x * x);", "input EncDouble x in -3..3;")
    assert execute(source, inputs={"x": 3}, precision=precision, **target)["max_error"] <= 9 * 2**-precision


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


@pytest.mark.parametrize("target", targets("int", plain=False))
@pytest.mark.parametrize("form", ["prime", "with slots", "power of two"])
@pytest.mark.sweep(sample="with slots-seal-int-bgv")
def test_every_size_of_plaintext_modulus(target, form):
    limits = all_backends()[target["backend"]].capabilities["schemes"][target["scheme"]]
    most_bits, step = limits.get("largest_modulus_bits", 59), limits.get("modulus_step", 0)
    if form == "power of two":
        moduli = [2] * (step == 1) if step else [2**bits for bits in range(1, most_bits)]
    else:
        step = 2048 if form == "with slots" else max(step, 1)
        moduli = list(filter(None, (SWEEP["largest_prime"](bits, step) for bits in range(1, most_bits + 1))))
    source = program(
        "EncInt y = x * x - 3; print_batched((y * y - x) * y + 5 * y, 2); print(x * -2 + 1);", "input EncInt x;"
    )
    for modulus in moduli:
        lanes = [modulus * 2 // 3, modulus - 1]
        record = execute(source, inputs={"x": lanes}, lanes=2, plain_modulus=modulus, insecure=True, **target)
        expected = [((y * y - x) * y + 5 * y) % modulus for x in lanes for y in [x * x - 3]]
        assert record["outputs"] == [expected, [(1 - 2 * lanes[0]) % modulus]], modulus
        assert form != "with slots" or record["params"]["slots"] > 1
    if limits.get("modulus_step") and form == "power of two":
        with pytest.raises(T2Error, match="needs a plaintext modulus that is a prime"):
            compiled(source, plain_modulus=256, **target)


@pytest.mark.parametrize("scheme", ["bfv", "bgv"])
@pytest.mark.parametrize("optimisation", [0, 1])
def test_libraries_share_one_circuit(scheme, optimisation):
    source = chain(STEPS["mixed"] + STEPS["masks"], 2)
    options = {"scheme": scheme, "plain_modulus": 65537, "lanes": 4, "optimisation": optimisation}
    names = [library.name for library in libraries() if scheme in library.encodings.get("int", [])]
    assert len(names) == {"bfv": 3, "bgv": 4}[scheme]
    hashes = {compiled(source, name, **options)["circuit"]["hash"] for name in names}
    assert len(hashes) == 1
    assert compiled(source.replace("32000", "32001"), **options)["circuit"]["hash"] not in hashes


@pytest.mark.parametrize("target", targets("int", schemes=["bfv"], plain=False))
def test_small_primes_under_a_large_plaintext_modulus(target):
    # The noise allows four primes of 21 bits here, but OpenFHE's products would overflow them.
    source = program("print((x * x - 3) * x + 5 * x);", "input EncInt x;")
    record = execute(source, inputs={"x": 87000}, plain_modulus=131041, **target)
    assert record["outputs"] == [[(87000**3 + 2 * 87000) % 131041]]


def test_a_long_sum_that_fits_only_when_packed():
    source = program(
        "EncInt sum; for (int i = 0; i < 64; i++) { EncInt y = v[i] * (i + 2) + 1; sum += y * y; } print(sum);",
        "input EncInt v[64] in 0..1;",
    )
    record = execute(source, "helib", encoding="fp", inputs={"v": [1] * 64})
    assert record["outputs"] == [[pytest.approx(sum(n * n for n in range(3, 67)), rel=2**-20)]]


@pytest.mark.parametrize("scheme", ["bfv", "bgv"])
def test_the_sweep_can_tell_whether_a_smaller_ring_works(scheme, tmp_path):
    require("seal")
    sweep = SWEEP["Sweep"](all_backends()["seal"], scheme, tmp_path)
    request, record = next(sweep.chains())
    assert record.status == "ok"
    assert not sweep.works_in_a_smaller_ring(request, record.params.ring_degree)
    assert sweep.works_in_a_smaller_ring(request, 2 * record.params.ring_degree)


def test_secret_literals_up_to_one_keep_their_precision():
    source = program("EncDouble x = 0.99, y = 1; for (int i = 0; i < 12; i++) y *= x; print(y);")
    assert execute(source, "seal")["outputs"] == [[pytest.approx(0.99**12, abs=2**-20)]]

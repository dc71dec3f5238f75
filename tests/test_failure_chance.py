"""Every plan bounds the chance of a wrong result, and real keys stay within the bound."""

import json
import math
import runpy

import pytest

from support import ROOT, compiled, program, require, targets
from t2.base.errors import T2Error
from t2.toolchain.catalogue import all_backends

TAIL = runpy.run_path(ROOT / "scripts" / "check_tail.py")
ENCODINGS = ("int", "fp", "bin", "lut", "bridged", "radix")


def squares(depth):
    return program(f"EncInt y = x; for (int i = 0; i < {depth}; i++) y *= y; print(y);", "input EncInt x in 0..1;")


def with_scheme(folder, backend, scheme, fields):
    """The option that changes some of a scheme's capabilities."""
    capabilities = all_backends()[backend].capabilities
    schemes = {scheme: capabilities["schemes"][scheme] | fields}
    (folder / "capabilities.json").write_text(json.dumps(capabilities | {"schemes": schemes}))
    return {"scheme": scheme, "capabilities": folder / "capabilities.json"}


@pytest.mark.parametrize("target", [target.values[0] for target in targets(*ENCODINGS, plain=False)], ids=str)
@pytest.mark.parametrize("optimisation", [0, 2])
def test_every_plan_states_a_chance_of_at_most_2_to_the_minus_40(target, optimisation):
    source = program("print(a * b + a);", "input EncInt a in 0..3, b in 0..3;")
    assert -200 < compiled(source, optimisation=optimisation, **target)["params"]["log2_failure"] <= -40


@pytest.mark.parametrize("backend", ["lattigo", "openfhe"])
def test_a_plan_that_bootstraps_states_one_too(backend):
    client = compiled(squares(12), backend, encoding="fp", optimisation=0, bootstrap=True, precision=8)
    assert client["circuit"]["bootstrap"] > 0
    assert client["params"]["log2_failure"] <= -40


@pytest.mark.parametrize(("backend", "each"), [("tfhe", -128.1), ("openfhe", -135)])
def test_the_chances_of_a_run_s_bootstraps_add_up(backend, each):
    client = compiled(program("print(a * b);", "input EncInt a, b;"), backend, scheme="cggi", width=16)
    roundings = client["circuit"]["bootstrap"] + 16
    assert client["params"]["log2_failure"] == pytest.approx(each + math.log2(roundings) + 0.05, abs=0.051)


def test_too_many_bootstraps_for_a_weak_set_are_refused(tmp_path):
    weak = {"parameter_set": "none", "ring_degree": 1024, "log_q": 27, "log2_failure": -45}
    options = with_scheme(tmp_path, "openfhe", "cggi", {"cpu": weak})
    with pytest.raises(T2Error, match=r"bootstraps may fail with a chance of 2\^-3"):
        compiled(program("print(a * b);", "input EncInt a, b;"), "openfhe", width=16, **options)


def test_a_rarer_failure_costs_deep_bfv_more_bits_than_shallow(tmp_path):
    def noise_bits(depth, chance):
        options = with_scheme(tmp_path, "seal", "bfv", {"log2_failure": chance})
        client = compiled(squares(depth), "seal", optimisation=0, plain_modulus=65537, ring_degree=32768, **options)
        return sum(map(math.log2, client["params"]["primes"])) - client["circuit"]["planned_noise_budget"]

    shallow, deep = (noise_bits(depth, -40) - noise_bits(depth, -16) for depth in (1, 16))
    assert 0 < shallow < deep - 4


@pytest.mark.sweep(sample="squares-seal")
@pytest.mark.parametrize("target", targets("int", schemes=["bfv"], plain=False))
@pytest.mark.parametrize("step", ["squares", "one factor"])
def test_few_keys_pass_a_bound_that_may_fail_once_in_256(target, step):
    require(target["backend"])
    tail = TAIL["measure"](all_backends()[target["backend"]], "bfv", step, keys=100)
    assert tail.holds
    # A bound that is far too loose would hold too.
    assert min(tail.margins) < 16

"""`t2 decrypt` refuses a result whose noise has reached its values, and `t2 run` reports one as wrong."""

import json
from pathlib import Path

import pytest

from parties import DECRYPT, ENCRYPT, EVAL, KEYGEN, compile_for, done, editing, keys_with, refusal, reseal
from support import program, require, t2_here, targets
from t2.runtime.runner import execute

PRODUCT = program("print(a * b);", "input EncInt a, b;")
MODULUS = 65537
SPENT = "result would decrypt to wrong values: the noise budget of ciphertext"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def multiply_the_output(folder, factor, times):
    """By repeated addition, which every library has."""
    with editing(folder) as (header, operations):
        (output,) = header["outputs"]
        for _ in range(times):
            term = output
            for _ in range(factor - 1):
                operations.append(operations[term] | {"op": "add", "args": [output, term], "with": 0})
                output = len(operations) - 1
        header["outputs"] = [output]


def overflow(folder, log_qp):
    """Doubling would not do: modulo a prime just below 2^60, sixty doublings are a small factor again."""
    multiply_the_output(folder, 3, log_qp)


def exchange():
    for step in ((*KEYGEN, "--force"), ENCRYPT, EVAL):
        done(*step)


@pytest.mark.parametrize("target", targets("int", plain=False))
def test_a_result_decrypts_until_its_budget_is_spent(target):
    client = compile_for(target, PRODUCT, {"a": 2, "b": 3}, "--plain-modulus", MODULUS)
    # Each doubling costs a bit. The plan then leaves two bits, which is the least that the compiler allows.
    allowed = int(client["circuit"]["planned_noise_budget"]) - 2
    multiply_the_output("circuit", 2, allowed)
    exchange()
    assert int(done(*DECRYPT).split()[-1]) % MODULUS == (6 << allowed) % MODULUS

    overflow("circuit", client["params"]["log_qp"])
    exchange()
    assert f"{SPENT} 1 is spent" in refusal(*DECRYPT)


@pytest.mark.parametrize(
    "target", [*targets("int", "radix", plain=False), *targets("bin", schemes=["cggi"], plain=False)]
)
def test_a_result_under_another_secret_is_all_noise(target):
    """One CGGI ciphertext of noise passes with a chance of up to 3/8, so there are at least 32."""
    source = program("print(a);", "input EncInt a in 0..99;" if target["encoding"] == "int" else "input EncInt a;")
    compile_for(target, source, {"a": 77}, *["-w", "64"] * (target["encoding"] != "int"))
    exchange()
    assert done(*DECRYPT) == "dec(a) = 77\n"
    reseal("keys/secret/key", keys_with("secret/key"))
    assert SPENT in refusal(*DECRYPT)


def test_noise_is_measured_in_helib_s_rings_for_bits():
    target = {"backend": "helib", "encoding": "bin", "scheme": "bgv"}
    client = compile_for(target, PRODUCT, {"a": 1, "b": 1}, "-w", "1", "--lanes", "256", "--plain-modulus", "2")
    assert client["params"]["chain"]["cyclotomic_order"] == 4369
    exchange()
    assert done(*DECRYPT) == "dec(a*b) = 1\n"
    reseal("keys/secret/key", keys_with("secret/key"))
    assert SPENT in refusal(*DECRYPT)


@pytest.mark.parametrize("backend", ["seal", "openfhe", "lattigo"])
def test_a_checked_run_reports_spent_noise_as_a_wrong_result(backend, monkeypatch):
    def with_too_much_noise(runner, folder, job, *rest):
        overflow(folder, job.params.log_qp)
        return execute(runner, folder, job, *rest)

    require(backend)
    monkeypatch.setattr("t2.runtime.run.execute", with_too_much_noise)
    # A factor leaves zeros as they are, so only the noise can make these wrong.
    Path("p.t2").write_text(program("print_batched(a * b, 4);", "input EncInt a, b;"))
    Path("zero.json").write_text('{"a": 0, "b": 3}')
    flags = ["--backend", backend, "--insecure", "--plain-modulus", MODULUS, "--lanes", "4", "--report", "report.json"]
    assert t2_here("run", "p.t2", "--input", "zero.json", *flags).returncode == 3
    record = json.loads(Path("report.json").read_text())
    assert record["status"] == "wrong"
    assert 0 <= record["noise_budget"] < 1

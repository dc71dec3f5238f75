"""Keys with a right checksum, but for other parameters, are refused by name before anything is evaluated."""

from pathlib import Path

import pytest

from parties import ENCRYPT, EVAL, KEYGEN, compile_for, done, editing, keys_with, payload_of, refusal, reseal
from support import program, targets

PUBLIC = "keys/public/keys"
INPUTS = {"a": 1}
# The C++ runners compare the parameters of all their keys at once.
WHOLE_SET = "the set of evaluation keys"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def products(count):
    body = f"EncInt y = a; for (int i = 0; i < {count}; i++) {{ y *= a; rotate_left(y, 1); }} print_batched(y, 2);"
    return program(body, "input EncInt a in 0..1;")


def ready_to_evaluate(target, source, *flags):
    client = compile_for(target, source, INPUTS, "--lanes", "2", "-O0", *flags)
    done(*KEYGEN)
    done(*ENCRYPT)
    return client["params"]


def fault_in(keys):
    """What the server says of these public keys."""
    reseal(PUBLIC, keys)
    message = refusal(*EVAL)
    assert not Path("result").exists()
    _, found, fault = message.partition(f"wrong keys: {PUBLIC} does not fit circuit: ")
    assert found, message
    return fault


@pytest.mark.parametrize("target", targets("int", "fp", plain=False))
def test_missing_keys_are_named(target):
    (steps,) = ready_to_evaluate(target, products(2))["rotation_keys"]
    whole = payload_of(PUBLIC)
    for changes, key in [
        ({"relinearisation_key": False}, "the relinearisation key"),
        ({"rotation_keys": []}, f"the key for a rotation by {steps}"),
        ({"rotation_keys": [steps + 2]}, f"the key for a rotation by {steps}"),
    ]:
        # SEAL's file does not say which of its keys is which, so a rotation key may be taken for a misshapen one.
        assert fault_in(keys_with("public/keys", **changes)).startswith((f"{key} is missing", f"{key} has other"))
    assert " is missing" in fault_in(b"")
    assert "is incomplete" in fault_in(whole[: len(whole) // 3])
    reseal(PUBLIC, whole)
    done(*EVAL)


@pytest.mark.parametrize("target", targets("int", "fp", plain=False))
@pytest.mark.parametrize(("depth", "ring_degree"), [(1, 2048), (6, 1024)], ids=["fewer primes", "smaller ring"])
def test_short_keys_are_named(target, depth, ring_degree):
    flags = ["--plain-modulus", "65537"] * (target["encoding"] == "int")
    ready_to_evaluate(target, products(6), "--ring-degree", "2048", *flags)
    compile_for(
        target, products(depth), INPUTS, "--lanes", "2", "-O0", "--ring-degree", ring_degree, *flags, out="other"
    )
    done("keygen", "other", "--keys", "other keys")
    key = "the relinearisation key" if target["backend"] == "lattigo" else WHOLE_SET
    assert fault_in(payload_of("other keys/public/keys")).startswith(f"{key} has other parameters")
    reseal("keys/secret/key", payload_of("other keys/secret/key"))
    assert "keys/secret/key does not fit circuit: the secret key has other parameters" in refusal(*ENCRYPT)


@pytest.mark.parametrize("target", targets("int", schemes=["bfv"], plain=False))
def test_a_short_rotation_key_is_named(target):
    source = program("EncInt y = a; rotate_left(y, 1); print_batched(y + a, 2);", "input EncInt a in 0..1;")
    params = ready_to_evaluate(target, source, "--ring-degree", "2048")
    fault = fault_in(keys_with("public/keys", ring_degree=1024, slots=1024))
    key = f"the key for a rotation by {params['rotation_keys'][0]}" if target["backend"] == "lattigo" else WHOLE_SET
    assert fault.startswith(f"{key} has other parameters")


@pytest.mark.sweep(sample="lattigo")
@pytest.mark.parametrize("backend", ["lattigo", "openfhe"])
def test_the_keys_of_a_ckks_bootstrap_are_checked(backend):
    target = {"backend": backend, "encoding": "fp", "scheme": "ckks"}
    params = ready_to_evaluate(target, products(12), "--bootstrap", "--lanes", "16")
    without = "the bootstrapping key is missing" if backend == "lattigo" else f"{WHOLE_SET} has other parameters"
    assert fault_in(keys_with("public/keys", refresh_slots=0)).startswith(without)
    assert fault_in(keys_with("public/keys", refresh_slots=64)).startswith("a rotation key of the bootstrap is missing")
    shorter = keys_with("public/keys", primes=params["primes"][:-1])
    assert " has other parameters" in fault_in(shorter)


@pytest.mark.slow
def test_the_keys_of_a_bgv_bootstrap_are_checked():
    source = program("EncInt y = a; for (int i = 0; i < 36; i++) y = y * b; print(y);", "input EncInt a, b;")
    target = {"backend": "helib", "encoding": "bin", "scheme": "bgv"}
    assert compile_for(target, source, {"a": 1, "b": 1}, "-w", "1", "-O0", "--bootstrap")["params"]["refresh_slots"] > 0
    done(*KEYGEN)
    done(*ENCRYPT)
    fault = fault_in(keys_with("public/keys", refresh_slots=0))
    assert fault.startswith(("the bootstrapping key is missing", "the set of evaluation keys has other parameters"))


@pytest.mark.parametrize("target", targets("bin", schemes=["cggi"], plain=False))
def test_the_keys_of_another_cggi_set_are_named(target):
    other, named = {
        "tfhe": (
            "V1_1_PARAM_MESSAGE_1_CARRY_1_KS_PBS_GAUSSIAN_2M64",
            "the key-switching key and the bootstrapping key",
        ),
        "openfhe": ("LPF_STD128_LMKCDEY", "the bootstrapping key"),
    }[target["backend"]]
    ready_to_evaluate(target, program("print(a & (a >> 1));", "input EncInt a;"), "-w", "2")
    # OpenFHE names its two keys apart, and its file ends with the key-switching key.
    last = "the key-switching key" if target["backend"] == "openfhe" else named
    cut, of_another_set = payload_of(PUBLIC)[:-8], keys_with("public/keys", parameter_set=other)
    for keys, expected in ((cut, last), (of_another_set, named), (b"", named)):
        assert fault_in(keys).startswith(expected)


def test_an_operation_may_not_need_a_key_that_the_parameters_leave_out():
    compile_for({"backend": "lattigo", "encoding": "int", "scheme": "bgv"}, products(1), INPUTS, "--lanes", "2", "-O0")
    with editing("circuit") as (_, operations):
        next(operation for operation in operations if operation["op"] == "rotate")["with"] += 2
    done(*KEYGEN)
    done(*ENCRYPT)
    assert "client.json lists no key for the 'rotate' on line" in refusal(*EVAL)

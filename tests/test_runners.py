"""The runners' protocol: what they do not know fails by name, and they say what `eval` had to encode."""

import json
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from parties import ENCRYPT, EVAL, KEYGEN, compile_for, done, editing, refusal
from support import execute as checked_run
from support import program, require, t2_here, targets
from t2.base.errors import T2Error
from t2.base.process import Limits
from t2.formats.circuit import Client
from t2.runtime.checking import job_for
from t2.runtime.runner import Execution, execute
from t2.toolchain.build import ensure_built
from t2.toolchain.catalogue import all_backends

PRODUCT = program("print(a * b);", "input EncInt a in 0..1, b in 0..1;")
RINGS = targets("int", schemes=["bgv"], plain=False)
TFHE = {"backend": "tfhe", "encoding": "bin", "scheme": "cggi"}
AND = {"weights": [1, 1], "offset": 0, "table": [0, 0, 1], "parity": False}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def failure_of(target, name, args, combination=AND, **job):
    """Runs one operation on two inputs, past the harness's own check of circuits."""
    client = compile_for(target, PRODUCT, {"a": 1, "b": 1}, *["-w", "1"] * (target["scheme"] == "cggi"))
    with editing("circuit") as (header, operations):
        operations[2:] = [operations[0] | {"op": name, "args": args, "with": 0}]
        header |= {"combinations": [combination], "outputs": [2]}
    runner = ensure_built(all_backends()[target["backend"]])
    with pytest.raises(T2Error) as failure:
        execute(
            runner,
            Path("circuit"),
            replace(job_for(msgspec.convert(client, Client), [[[1]], [[1]]]), **job),
            Execution(),
            Limits(120),
        )
    return failure.value.reason


@pytest.mark.parametrize("target", [*RINGS, pytest.param(TFHE, id="tfhe")])
def test_unknown_operations_and_steps_fail_by_name(target):
    for args in ([], [0, 1]):
        assert "divide" in failure_of(target, "divide", args)
    assert "verify" in failure_of(target, "input", [], step="verify")


@pytest.mark.parametrize("target", RINGS)
def test_a_ring_has_no_operation_of_cggi(target):
    for name, args, table in [
        ("linear", [0, 1], []),
        ("bootstrap", [0, 1], [0, 0, 1]),
        ("blind_rotate", [0], []),
        ("extract", [0], [0, 1]),
    ]:
        assert f"this scheme has no '{name}'" in failure_of(target, name, args, AND | {"table": table})


@pytest.mark.parametrize(
    ("name", "args", "table", "message"),
    [
        ("bootstrap", [0, 1], [], "'bootstrap' needs a table"),
        ("linear", [0, 1], [0, 0, 1], "'linear' takes no table"),
        ("blind_rotate", [0, 1], [0, 0, 1], "'blind_rotate' takes no table"),
        ("extract", [0], [0, 1], "'extract' needs a 'blind_rotate'"),
        ("multiply", [0, 1], [], "multiply"),
    ],
)
def test_tfhe_takes_no_operation_for_another(name, args, table, message):
    assert message in failure_of(TFHE, name, args, AND | {"table": table})


@pytest.mark.sweep(sample="blind_rotate")
@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("blind_rotate", [], "this scheme has no 'blind_rotate'"),
        ("linear", [], "only 'linear' is a bit or its inverse"),
        ("bootstrap", [0, 1, 1], "only 'bootstrap' is of one bit, or an AND or an XOR"),
    ],
)
def test_openfhe_takes_no_gate_for_another(name, table, message):
    assert message in failure_of(TFHE | {"backend": "openfhe"}, name, [0, 1], AND | {"table": table})


def test_the_server_names_an_unknown_operation():
    compile_for({"backend": "seal", "encoding": "int", "scheme": "bfv"}, PRODUCT, {"a": 1, "b": 1})
    with editing("circuit") as (_, operations):
        operations[2]["op"] = "divide"
    done(*KEYGEN)
    done(*ENCRYPT)
    assert "line 4 has the unknown operation 'divide'" in refusal(*EVAL)


MASKS = program(
    "EncInt p = {1, 2}, q = {3, 1}, r = {2, 3};"
    "print_batched(a * p, 2); print_batched(a * q, 2); print_batched(a * r, 2);",
    "input EncInt a in 0..3;",
)


@pytest.mark.parametrize("target", RINGS)
def test_constants_that_eval_encodes_are_counted(target, monkeypatch):
    options = target | {"inputs": {"a": [1, 2]}, "lanes": 2, "insecure": True, "optimisation": 0}
    ahead = checked_run(MASKS, **options)
    assert (ahead["circuit"]["mul_plain"], ahead["unprepared_constants"]) == (3, 0)
    # The first constant then fills the memory.
    monkeypatch.setattr("t2.runtime.runner.PREPARED_BYTES", 1)
    late = checked_run(MASKS, **options)
    assert (late["outputs"], late["unprepared_constants"]) == ([[1, 4], [3, 2], [2, 6]], 2)


def test_the_user_is_told_that_eval_encoded_constants(monkeypatch):
    require("seal")
    compile_for({"backend": "seal", "encoding": "int", "scheme": "bfv"}, MASKS, {"a": [1, 2]}, "--lanes", "2", "-O0")
    done(*KEYGEN)
    done(*ENCRYPT)
    run = ("run", "p.t2", "--input", "inputs.json", "--lanes", "2", "--insecure", "-O0", "--report", "report.json")
    assert not any("encoding a constant" in t2_here(*command).stderr for command in (run, EVAL))
    monkeypatch.setattr("t2.runtime.runner.PREPARED_BYTES", 1)
    assert all("time includes encoding a constant 2 times" in t2_here(*command).stderr for command in (run, EVAL))
    assert json.loads(Path("report.json").read_text())["unprepared_constants"] == 2

"""The original T2's command line, and the right behaviour for each of its defects."""

import json
import re

import pytest

from support import program, require, t2, targets, values

# Each is a body in the original dialect, the encodings that it concerns, and what it must print.
DEFECTS = {
    "1 scalars fill every slot": ("EncInt x; x = 5; x++; print_batched(x, 14);", "int fp bin", [6] * 14),
    "2 batches are padded with zero": (
        "EncInt x; x = {7, 7, 7}; x = {1}; print_batched(x, 3);",
        "int fp bin",
        [1, 0, 0],
    ),
    "3 rotation acts on the whole row": (
        "EncInt x; x = {1, 2, 3, 4, 5}; rotate_left(x, 3); print_batched(x, 5);"
        "rotate_right(x, 14); print_batched(x, 13);",
        "int fp bin",
        [4, 5, 0, 0, 0] + [0] * 11 + [1, 2],
    ),
    "4 integers print signed": ("EncInt a, b; a = 3; b = 5; print(a - b);", "int", [-2]),
    "5 print shows slot 0": ("EncInt x; x = {4, 5, 6}; print(x); print_batched(x, 2);", "int fp bin", [4, 4, 5]),
    "6 negative constants": (
        "EncInt x, a, b; int p; p = 0 - 3; x = p; a = 10; b = 12; print(x); print(a < b); print(~p);",
        "int",
        [-3, 1, 2],
    ),
    "7 results that hide nothing": (
        "EncInt x; x = 3; print(x * 0); print(x - x); print(2 * x);",
        "int fp bin",
        [0, 0, 6],
    ),
    "8 shifting an element stores it": (
        "EncInt[] a; a = {3, 12, 12}; a[0] <<= 1; a[1] >>= 1; a[2] >>>= 1; print(a[0]); print(a[1]); print(a[2]);",
        "bin",
        [6, 14, 6],
    ),
    "9 assignment copies": (
        "EncInt x, y; int[] p, q; x = {1, 2}; y = x; rotate_left(y, 1); y = ~x;"
        "p = {1}; q = p; q[0] = 2; print(x); print(p[0]);",
        "int bin",
        [1, 1],
    ),
    "10 booleans": ("boolean b; b = (!false) && ((1 < 0) || true); if (b) print((0 - 1) >>> 62);", "int", [3]),
    "11 unbraced bodies": ("EncInt x; int unused; x = 1; if (1 < 0) x += 5; else x += 1; print(x);", "int fp bin", [2]),
    "12 new makes a fresh array": (
        "EncInt[] a; int[] p; int n; n = 2; p = {9, 9}; p = new int[n]; a = new EncInt[(n + 1)];"
        "print(a.size); print(p[1]); a = {1, (n + 1)}; print(a[1]);",
        "int bin",
        [3, 0, 3],
    ),
    "13 wide ints and long shifts": (
        "EncInt x; x = 9; print(4294967295 * 4); print(x << 70);",
        "bin",
        [17179869180, 0],
    ),
    "14 scales need no hints": ("EncDouble x; x = 2.0; print(((x * x) * x) + x);", "fp", [10]),
    "15 any name is allowed": ("EncInt tmp, slots, scale, params; tmp = 2; slots = 3; print(tmp + slots);", "int", [5]),
}


@pytest.mark.parametrize(
    ("body", "expected", "target"),
    [
        pytest.param(body, expected, target.values[0], id=f"{name}-{target.id}", marks=target.marks)
        for name, (body, encodings, expected) in DEFECTS.items()
        for target in targets(*encodings.split())
        if target.values[0]["scheme"] != "bgv" or target.values[0]["backend"] == "helib"
    ],
)
def test_defect(body, expected, target):
    width = 4 if target["encoding"] == "bin" else None
    printed = values(program(body), width=width, insecure=target["scheme"] != "cggi", **target)
    assert printed == pytest.approx(expected, abs=1e-3)


def write(tmp_path, body):
    (tmp_path / "old.t2").write_text(program(body))
    return tmp_path / "old.t2"


def test_defect_14_reals_have_one_decimal_and_no_negative_zero(tmp_path):
    require("seal")
    path = write(
        tmp_path,
        "EncDouble x; double d; d = 2.25; print(d * 2); x = {0.0, 0.0, 0.0, 0.0, 1.26}; print_batched(x * x, 5);",
    )
    assert t2("run", "--SEAL", path).stdout == "4.5\ndec(x*x) = 0.0 0.0 0.0 0.0 1.6 \n"


def test_defect_16_faults_have_a_place_and_a_status(tmp_path):
    finished = t2(write(tmp_path, "x = ;"), "--seal", command="t2c")
    assert finished.returncode == 1
    assert "old.t2:3:5: error" in finished.stderr
    missing = t2("run", write(tmp_path, ""), "--seal", "--config", tmp_path / "absent.config")
    assert missing.returncode == 1
    assert "absent.config" in missing.stderr


def test_defect_17_keys_are_random(tmp_path):
    require("lattigo")
    source = program("EncDouble x; x = 1.5; print(x * x);")
    assert values(source, backend="lattigo") != values(source, backend="lattigo")


@pytest.mark.parametrize(
    ("flags", "printed"),
    [
        (["-Seal", "--W", "6"], "001011"),
        (["--palisade", "-w", "6"], "001011"),
        (["--tfhe"], "11"),
        (["--TFHE", "-PrintBin", "--bootstrap"], "00001011"),
        (["--lattigo"], "11"),
    ],
)
def test_number_formats(tmp_path, flags, printed):
    require(re.sub("^-+", "", flags[0]).lower().replace("palisade", "openfhe"))
    assert t2("run", *flags, write(tmp_path, "EncInt x; x = 11; print(x);")).stdout == f"dec(x) = {printed}\n"


@pytest.mark.parametrize(("flag", "suffix"), [("--lattigo", ".go"), ("--tfhe", ".rs"), ("--seal", ".cpp")])
def test_t2c_writes_the_source_beside_the_program(tmp_path, flag, suffix):
    require(flag[2:])
    path = write(tmp_path, "EncInt x; x = 11; print(x + 1);")
    assert t2(path, flag, "--w", "6", command="t2c").returncode == 0
    assert "old.t2:3: EncInt x;" in path.with_suffix(suffix).read_text()
    path.with_suffix(suffix).write_text("my own work")
    assert t2(path, flag, command="t2c").returncode == 1
    assert path.with_suffix(suffix).read_text() == "my own work"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.toml",
            'scheme = "bgv"\nplain_modulus = 97\nring_degree = 8192',
            {"scheme": "bgv", "plain_modulus": 97, "ring_degree": 8192},
        ),
        (
            "a.config",
            "EncryptionParameters parms(scheme_type::bgv);\nparms.set_plain_modulus(19); // p = 5;",
            {"scheme": "bgv", "plain_modulus": 19},
        ),
        ("a.config", "paramDef := bfv.PN13QP218\nparamDef.T = 0x10001\n", {"scheme": "bfv", "plain_modulus": 65537}),
        (
            "a.config",
            "parms(scheme_type::bfv); parms.set_plain_modulus(PlainModulus::Batching(n, 20));",
            {"plain_modulus": 37},
        ),
    ],
)
def test_config(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    finished = t2(
        "explain", write(tmp_path, "EncInt x; x = 11; print(x + 1);"), "--seal", "--config", tmp_path / name, "--json"
    )
    assert expected.items() <= json.loads(finished.stdout)["params"].items()
    assert ("derived the rest" in finished.stderr) == name.endswith(".config")

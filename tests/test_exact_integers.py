"""Integers that never wrap: `-w exact` on words, and residues past one plaintext modulus."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from support import compiled, execute, program, require, t2, t2_here, targets, values
from t2.base.errors import T2Error

SALARIES = program(
    """EncInt total = 0, most = 0;
    for (int i = 0; i < N; i++) { total += salary[i]; most = max(most, salary[i]); }
    print(total / N); print(most);""",
    "const int N = 3; input EncInt salary[N] in 0..500000;",
)


def quotient(a, b):
    return (1 if a < 0 else -1) if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


MEANINGS = {
    "({} + {})": lambda a, b: a + b,
    "({} - {})": lambda a, b: a - b,
    "({} * {})": lambda a, b: a * b,
    "({} / {})": quotient,
    "({} % {})": lambda a, b: a - b * quotient(a, b),
    "({} & {})": lambda a, b: a & b,
    "({} | {})": lambda a, b: a | b,
    "({} ^ ~{})": lambda a, b: a ^ ~b,
    "({} < {})": lambda a, b: int(a < b),
    "({} == {})": lambda a, b: int(a == b),
    "min({}, {})": min,
    "max({}, -{})": lambda a, b: max(a, -b),
    "(abs({}) << ({} & 3))": lambda a, b: abs(a) << (b & 3),
    "({} >> {})": lambda a, b: a >> (b if b >= 0 else 9999),
    "({} ? {} : 7)": lambda a, b: a * b + (1 - a) * 7,
    "((EncUint<3>) {} + {})": lambda a, b: a % 8 + b,
}


@pytest.mark.parametrize("seed", range(16))
def test_exact_words_compute_what_python_does(seed):
    random = Random(seed)
    ranges = {name: sorted(random.randint(-40, 70) for _ in range(2)) for name in "xyz"}
    inputs = {name: random.choice([*ends, random.randint(*ends)]) for name, ends in ranges.items()}

    def expression(depth):
        if depth == 0:
            return random.choice([*inputs.items(), *inputs.items(), ("(EncInt) -3", -3), ("(EncInt) 0", 0)])
        form, meaning = random.choice(list(MEANINGS.items()))
        (left, a), (right, b) = expression(random.randrange(depth)), expression(depth - 1)
        return form.format(left, right), meaning(a, b)

    texts, expected = zip(*(expression(random.randint(1, 3)) for _ in range(12)), strict=True)
    declarations = " ".join(f"input EncInt {name} in {low}..{high};" for name, (low, high) in ranges.items())
    source = program(" ".join(f"print({text});" for text in texts), declarations)
    for encoding, level in (("bin", 0), ("lut", 2), ("radix", 2)):
        options = {"encoding": encoding, "scheme": "cggi", "optimisation": level}
        assert values(source, width="exact", inputs=inputs, **options) == list(expected)


@pytest.mark.parametrize("target", targets("bin", "lut", "bridged", "radix", schemes=["bfv", "cggi"]))
def test_exact_words_have_signs_on_every_library(target):
    source = program("print(x * y - 9); print(x < y);", "input EncInt x in -2..1, y in 0..3;")
    assert values(source, width="exact", inputs={"x": -2, "y": 3}, **target) == [-15, 1]


def test_salaries_run_on_tfhe_with_the_bits_that_they_need():
    inputs = {"salary": [500_000, 499_999, 123]}
    assert values(SALARIES, backend="tfhe", encoding="lut", width="exact", inputs=inputs) == [333_374, 500_000]
    client = compiled(SALARIES, "tfhe", width="exact")
    assert [(event["width"], event["signed"]) for event in client["events"]] == [(19, False), (19, False)]


def test_literals_are_exact_secrets_too():
    source = program("EncInt a[] = {200, -7}; print(a * a[0]); print(a[0] / a[1]);")
    assert values(source, encoding="lut", width="exact") == [40_000, -1400, -28]


@pytest.mark.parametrize(
    ("body", "declarations", "message"),
    [
        ("print(x);", "input EncInt x;", "needs a range"),
        ("print(rotl(x, 1));", "input EncInt x in 0..9;", "depends on a word's width"),
        ("print(x >>> 1);", "input EncInt x in -1..9;", "depends on a word's width"),
        ("print(1 << x);", "input EncInt x in 0..1024;", "needs 1025 bits, and -w exact allows 1024"),
        ("EncInt y = x; for (int i = 0; i < 40; i++) y *= y; print(y);", "input EncInt x in 0..9;", "needs 1624 bits"),
    ],
)
def test_what_has_no_exact_word_is_refused(body, declarations, message):
    with pytest.raises(T2Error, match=message):
        compiled(program(body, declarations), "tfhe", width="exact")


def test_the_command_line_takes_exact_and_auto_chooses_it(tmp_path):
    require("tfhe")
    (tmp_path / "p.t2").write_text(SALARIES)
    (tmp_path / "c.toml").write_text('width = "exact"')
    assert "-w exact" in t2("explain", tmp_path / "p.t2").stderr
    assert "must be a number or exact" in t2("explain", tmp_path / "p.t2", "-w", "exakt").stderr
    assert t2("explain", tmp_path / "p.t2", "--backend", "tfhe", "--config", tmp_path / "c.toml").returncode == 0
    assert "-w exact, predicted" in t2("explain", tmp_path / "p.t2", "--backend", "tfhe", "--encoding", "auto").stderr
    (tmp_path / "p.t2").write_text(program("print(x / 3);", "input EncInt x in -9..9;"))
    assert "-w exact, predicted" in t2("explain", tmp_path / "p.t2", "--encoding", "auto").stderr


HUGE = 10**30
POLYNOMIAL = program(
    f"print(x * y * y - {HUGE + 7} * x); print(x - x); if (k > 1) x_or_y = x; print(x_or_y * y);",
    f"input EncInt x in -{HUGE}..{HUGE}, y in 0..{2**64 - 1}, k in 0..3; EncInt x_or_y = y;",
)


def polynomial(x, y, k):
    return [x * y * y - (HUGE + 7) * x, 0, (x if k > 1 else y) * y]


@pytest.mark.parametrize("target", targets("int"))
def test_int_passes_one_modulus_by_residues(target):
    inputs = {"x": -HUGE, "y": 2**64 - 1, "k": 2}
    record = execute(POLYNOMIAL, inputs=inputs, **target)
    assert [value for [value] in record["outputs"]] == polynomial(**inputs)
    assert math.prod(record["params"]["plain_moduli"]) > 2 * HUGE * 2**128
    assert record["params"]["log2_failure"] <= -40


@pytest.mark.parametrize("level", [0, 2])
def test_results_reach_1024_bits_and_no_further(level):
    source = program("EncInt y = x; for (int i = 0; i < 3; i++) y *= y; print(y + K);", "const int K = 0;")
    source = f"input EncInt x in 0..{2**128 - 1};{source}"
    assert values(source, inputs={"x": 2**128 - 1}, optimisation=level) == [(2**128 - 1) ** 8]
    with pytest.raises(T2Error, match="need 1025 bits, and 1024 are available"):
        compiled(source.replace(str(2**128 - 1), str(2**128)))


def test_nearby_wide_values_keep_their_small_difference():
    source = program(f"EncInt d = x - {2**100}; print(d * d * d);", f"input EncInt x in {2**100 + 1}..{2**100 + 999};")
    assert values(source, inputs={"x": 2**100 + 999}) == [999**3]


def test_wide_integers_wrap_at_a_given_modulus(tmp_path):
    assert values(program(f"EncInt x = {HUGE}; print(x + {HUGE + 1});"), plain_modulus=97) == [(2 * HUGE + 1) % 97]
    (tmp_path / "p.t2").write_text(program("print(x);", f"input EncInt x in 0..{HUGE};"))
    finished = t2("compile", tmp_path / "p.t2", "--plain-modulus", 97, "-o", tmp_path / "out")
    assert "a project's integers have at most 64 bits" in finished.stderr


def test_wide_values_are_compared_on_words():
    source = program("print(x < y);", f"input EncInt x in 0..{HUGE}, y in 0..{HUGE};")
    with pytest.raises(T2Error, match="too wide to compare") as refusal:
        compiled(source)
    assert "-w exact" in refusal.value.shown
    assert values(source, encoding="lut", width="exact", inputs={"x": HUGE - 1, "y": HUGE}) == [1]


@pytest.mark.parametrize("kind", ["EncUint", "EncSint"])
def test_wide_bridged_words_are_residues_that_the_client_wraps(kind):
    random, offset = Random(1), 2**63 * (kind == "EncSint")
    a, b = ([random.getrandbits(64) - offset for _ in range(300)] for _ in range(2))
    source = program("print(a * b + (~a << 3));", f"input {kind}<64> a[300], b[300];")
    record = execute(source, "seal", encoding="bridged", inputs={"a": a, "b": b})
    assert record["outputs"] == [[(x * y + (~x << 3) + offset) % 2**64 - offset for x, y in zip(a, b, strict=True)]]
    assert record["circuit"]["depth"] == 1


def test_a_word_that_wraps_before_it_is_widened_is_no_residue():
    source = program(
        "EncUint<8> low = x * x; print((EncUint<72>) low * y);", "input EncUint<8> x; input EncUint<64> y;"
    )
    assert values(source, encoding="bridged", insecure=True, inputs={"x": 200, "y": 2**64 - 1}) == [64 * (2**64 - 1)]


@pytest.mark.parametrize("backend", ["seal", "lattigo"])
def test_residues_travel_through_the_parties_files(backend, tmp_path):
    require(backend)
    inputs = {"x": HUGE - 5, "y": 12345678901234567890, "k": 0}
    (tmp_path / "p.t2").write_text(POLYNOMIAL)
    (tmp_path / "in.json").write_text(json.dumps(inputs))
    out, keys = tmp_path / "out", ("--keys", tmp_path / "keys")
    for step in (
        ("compile", tmp_path / "p.t2", "--backend", backend, "-o", out),
        ("keygen", out, *keys),
        ("encrypt", out, *keys, "--input", tmp_path / "in.json", "-o", tmp_path / "query"),
        ("eval", out, "--keys", tmp_path / "keys" / "public", tmp_path / "query", "-o", tmp_path / "reply"),
        ("decrypt", out, *keys, tmp_path / "reply"),
    ):
        finished = t2_here(*step)
        assert finished.returncode == 0, finished.stderr
    assert [int(line.partition(" = ")[2]) for line in finished.stdout.splitlines()] == polynomial(**inputs)

    command = ["make", "-sC", out, "run", f"INPUT={tmp_path / 'in.json'}"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert subprocess.check_output(command, text=True, env=os.environ | {"PATH": path}) == finished.stdout
    lines = (out / "server.jsonl").read_text().splitlines(keepends=True)
    (out / "server.jsonl").write_text("".join(lines[: len(lines) // 2]))
    assert "cut short or altered" in t2_here("decrypt", out, *keys, tmp_path / "reply").stderr

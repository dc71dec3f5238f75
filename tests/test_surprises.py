"""Shifts, wide literals and wrapping: each gives the value that C or arithmetic gives, or a warning."""

import pytest

from support import compiled, program, t2_here, targets, values
from t2.base.errors import T2Error

PAIR = "input EncInt a in 0..200, b in 0..200;"


def warnings(tmp_path, body, declarations, *flags):
    (tmp_path / "p.t2").write_text(program(body, declarations))
    finished = t2_here("explain", tmp_path / "p.t2", *flags)
    assert finished.returncode == 0, finished.stderr
    return finished.stderr


@pytest.mark.parametrize("target", targets("bin", "radix", schemes=["cggi"]))
def test_a_narrow_count_makes_a_wide_mask(target):
    source = program("EncUint<8> mask = 1 << n; print(mask);", "input EncUint<3> n;")
    assert values(source, inputs={"n": 5}, **target) == [32]


@pytest.mark.parametrize("optimisation", [0, 2])
@pytest.mark.parametrize(
    ("kind", "count", "shift", "expected"),
    [
        ("EncUint<6>", 40, "1 << n", 2**40),
        ("EncUint<6>", 63, "1 << n", -(2**63)),
        ("EncUint<3>", 2, "-20 >> n", -5),
        ("EncUint<3>", 4, "1000 >> n", 62),
        ("EncSint<4>", 7, "3 << n", 384),
        ("EncBool", 1, "100 << n", 200),
        ("EncUint<100>", 90, "1 << n", 2**90),
        ("EncInt", 7, "3 << n", 128),
        ("EncUint<3>", 5, "(EncUint<4>) 1 << n", 0),
    ],
)
def test_the_width_of_a_shifted_public_value(kind, count, shift, expected, optimisation):
    source = program(f"print({shift});", f"input {kind} n;")
    assert values(source, encoding="bin", inputs={"n": count}, optimisation=optimisation) == [expected]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"print(x + {2**100});", 2**100 + 5),
        (f"print(x ^ 0x{2**128 - 1:X});", 2**128 - 6),
        (f"EncUint<128> y = {2**127 + 1}; print(y + x);", 2**127 + 6),
        (f"print((EncSint<128>) x * -{2**90});", -5 * 2**90),
        (f"print(x < {2**64});", 1),
        (f"print(x + {2**64 - 1});", 2**64 + 4),
    ],
)
def test_a_literal_may_be_as_wide_as_its_word(body, expected):
    assert values(program(body, "input EncUint<128> x;"), inputs={"x": 5}) == [expected]


def test_a_range_may_be_as_wide_as_its_word():
    source = program("print(x + 1);", f"input EncUint<128> x in 0..{2**100};")
    assert values(source, inputs={"x": 2**100}) == [2**100 + 1]


def test_a_literal_wider_than_its_word_is_refused():
    with pytest.raises(T2Error, match="does not fit in EncUint<72>"):
        compiled(program(f"print(x + {2**80});", "input EncUint<72> x;"))


@pytest.mark.parametrize(
    "flags",
    [["--backend=tfhe"], ["--backend=seal", "-w8"], ["--encoding=bridged"], ["--encoding=radix", "--scheme=cggi"]],
)
def test_a_sum_that_can_wrap_is_warned_of_in_every_encoding_of_words(tmp_path, flags):
    warned = warnings(tmp_path, "print(a + b);", PAIR, *flags)
    assert "p.t2:3:7: warning: by the inputs' ranges, a value printed here may be 400" in warned


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("print(a - b);", "printed here may be -200"),
        ("print(a + b < 250);", "compared here may be 400"),
        ("print(a + b == 44);", "compared here may be 400"),
        ("print(max(a - b, 0));", "compared here may be -200"),
        ("print((a + b) / 2);", "divided here may be 400"),
        ("print(a >> 1);", "shifted here may be 200"),
        ("EncInt v[2] = {a, a * b}; print(v);", "printed here may be 40000"),
        ("print(a + b - b + 0 * a);", "printed here may be"),
    ],
)
def test_what_can_wrap_or_be_negative_is_warned_of(tmp_path, body, warning):
    assert warning in warnings(tmp_path, body, PAIR, "--backend=tfhe")


@pytest.mark.parametrize(
    ("body", "declarations"),
    [
        ("print(a + 55);", PAIR),
        ("print((a * b) & 15);", PAIR),
        ("print((a * b) % 16);", PAIR),
        ("print(a < b ? b - a : a - b);", PAIR),
        ("EncInt d = a - b; print(a < b ? -d : d);", PAIR),
        ("print(a - b == 0);", PAIR),
        ("print(a + b);", "input EncInt a, b;"),
        ("print(a + b);", "input EncUint<8> a in 0..200, b in 0..200;"),
    ],
)
def test_what_is_exact_or_meant_to_wrap_is_not(tmp_path, body, declarations):
    assert warnings(tmp_path, body, declarations, "--backend=tfhe") == ""


def test_wrapping_stays():
    source, inputs = program("print(a + b);", PAIR), {"a": 200, "b": 100}
    assert (values(source, backend="seal", inputs=inputs), values(source, backend="tfhe", inputs=inputs)) == (
        [300],
        [44],
    )


@pytest.mark.parametrize(
    ("source", "flags", "is_warned"),
    [
        (program("EncInt salary = 90000; print(salary * 2);"), [], True),
        (program("EncDouble salary = 90000.0; print(salary * 2);"), [], True),
        (program("EncInt age = 41; print(age * 2);"), ["-w8"], False),
        (program("print(salary * 2);", "input EncInt salary in 0..100000;"), [], False),
    ],
    ids=["int", "fp", "words", "declared"],
)
def test_compile_warns_where_the_parameters_show_a_secret_literal_s_size(tmp_path, source, flags, is_warned):
    (tmp_path / "p.t2").write_text(source)
    finished = t2_here("compile", tmp_path / "p.t2", "--backend=seal", "-o", tmp_path / "out", *flags)
    assert (finished.returncode, "about how large it is" in finished.stderr) == (0, is_warned), finished.stderr

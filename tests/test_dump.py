"""`--dump STAGE`."""

import re

import pytest

from support import program, t2_here

STAGES = ("words", "simplified", "units", "circuit", "plan")
SOURCE = program("print(a * b + a * b + 3);", "input EncInt a in 0..7, b in 0..7;")


def dump(tmp_path, stage, *flags, source=SOURCE):
    (tmp_path / "p.t2").write_text(source)
    finished = t2_here("explain", tmp_path / "p.t2", "--dump", stage, *flags)
    return finished.stdout.partition("\n\n")[0], finished


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize(
    "flags",
    [
        "--backend seal",
        "--backend helib --encoding fp",
        "--backend lattigo --lanes 3 --scheme bgv",
        "--backend seal --encoding bridged",
        "--backend lattigo --encoding radix",
        "--backend tfhe --encoding lut",
        "--backend tfhe --encoding radix",
        "--backend openfhe --scheme cggi -O0",
    ],
)
def test_each_stage_defines_a_result_before_it_is_read(tmp_path, stage, flags):
    text, finished = dump(tmp_path, stage, *flags.split())
    assert finished.returncode == 0, finished.stderr
    defined = set()
    for line in text.splitlines():
        result, _, step = line.rpartition(" = ")
        assert set(re.findall(r"%\d+", step)) <= defined, line
        defined.add(result)
    assert text.splitlines()[-1].startswith("output ")
    assert "; line 3" in text


def test_the_stages_differ_as_the_passes_make_them(tmp_path):
    assert [dump(tmp_path, stage)[0].count("multiply") for stage in ("words", "simplified")] == [2, 1]
    assert ["relinearise" in dump(tmp_path, stage, "-O0")[0] for stage in ("circuit", "plan")] == [False, True]
    assert [" and " in dump(tmp_path, stage, "--backend=tfhe", "-O0")[0] for stage in ("units", "circuit")] == [
        True,
        False,
    ]


def test_the_circuit_that_is_shown_is_the_one_that_won(tmp_path):
    body = "EncInt s; for (int i = 0; i < 64; i++) s += x[i] * x[i]; print(s);"
    (tmp_path / "p.t2").write_text(program(body, "input EncInt x[64] in 0..9;"))
    text, _, explanation = t2_here("explain", tmp_path / "p.t2", "--dump", "circuit").stdout.partition("\n\n")
    assert text.count("= rotate") == int(re.search(r"^rotations +(\d+)", explanation, re.M)[1]) > 0


def test_the_word_graph_is_shown_though_the_program_is_then_refused(tmp_path):
    deep = program("EncInt y = a; for (int i = 0; i < 99; i++) y *= y; print(y);", "input EncInt a in 0..1;")
    text, finished = dump(tmp_path, "words", "--backend", "seal", source=deep)
    assert (finished.returncode, text.count("multiply")) == (1, 99)


def test_a_run_prints_the_dump_once_and_no_secret_in_it(tmp_path):
    (tmp_path / "p.t2").write_text(program("EncInt secret = 98765; print(secret + secret);"))
    for stage in STAGES:
        printed = t2_here("run", tmp_path / "p.t2", "--backend", "plain", "--encoding", "auto", "--dump", stage).stdout
        assert (printed.count("output %"), "98765" in printed) == (1, False)
        assert printed.endswith("\n\ndec(secret+secret) = 197530\n")

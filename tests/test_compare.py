"""`t2 compare`: which encodings are ranked, and how."""

import pytest

from support import EXAMPLES, compiled, program, records_in, require, t2, t2_here
from t2.base.errors import T2Error
from t2.bench.compare import faithful_requests, targets_of
from t2.bench.shortlist import shortlist
from t2.compiling.request import Request


def encodings(tmp_path, body, declarations="input EncInt x in -9..9;", **options):
    path = tmp_path / "program.t2"
    path.write_text(program(body, declarations))
    return {request.encoding: request.width for request in faithful_requests(Request(path, inputs={"x": 7}, **options))}


EXACT_WORDS = dict.fromkeys(("bin", "lut", "bridged", "radix"), "exact")


def test_words_are_exact_unless_a_width_is_given(tmp_path):
    assert encodings(tmp_path, "print(x * x * x - 400);") == {"int": None, "fp": None} | EXACT_WORDS
    assert encodings(tmp_path, "print(x * 900 / 11);") == EXACT_WORDS


def test_an_encoding_that_gives_other_values_is_left_out(tmp_path, capsys):
    assert encodings(tmp_path, "print(x * x);", "input EncInt x in 0..9;", width=4) == {
        "bin": 4,
        "lut": 4,
        "bridged": 4,
        "radix": 4,
    }
    assert "leaving out int: the program prints other values" in capsys.readouterr().err


def test_a_program_that_only_words_can_express(tmp_path):
    assert list(encodings(tmp_path, "print(x ^ 5);", "input EncInt x;")) == ["bin", "lut", "bridged", "radix"]
    assert list(encodings(tmp_path, "print(x * x);", "input EncMod x;", plain_modulus=17)) == ["bridged"]


def test_a_program_that_nothing_can_run_gets_the_compiler_s_message(tmp_path):
    with pytest.raises(T2Error, match="'y'"):
        encodings(tmp_path, "print(y);")


@pytest.mark.parametrize(
    ("flags", "ranked"),
    [
        ("--encoding int --encoding fp", {("int", "bfv"), ("int", "bgv"), ("fp", "ckks")}),
        ("--encoding fp --encoding fp", {("fp", "ckks")}),
        ("--encoding int --encoding fp --scheme bgv --scheme ckks", {("int", "bgv"), ("fp", "ckks")}),
        ("--encoding int --encoding fp --config c.toml", {("int", "bgv")}),
        ("--scheme bfv --config c.toml", {("int", "bfv")}),
    ],
)
def test_repeated_encodings_and_schemes_add_up(tmp_path, monkeypatch, flags, ranked):
    require("seal")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.t2").write_text(program("EncInt x = 3; print(x + x);"))
    (tmp_path / "c.toml").write_text('encoding = "int"\nscheme = "bgv"')
    finished = t2_here("compare", "p.t2", "--backend", "seal", *flags.split(), "--report", "all.jsonl")
    assert finished.returncode == 0, finished.stderr
    records = records_in(tmp_path / "all.jsonl")
    assert {(record["params"]["encoding"], record["params"]["scheme"]) for record in records} == ranked


def test_a_named_encoding_that_gives_other_values_takes_part_with_a_warning(tmp_path, capsys):
    (tmp_path / "p.t2").write_text(program("print(x - 9 < 0);", "input EncInt x in 0..9;"))
    requests = faithful_requests(Request(tmp_path / "p.t2", inputs={"x": 7}, width=8), ["int", "bin"])
    assert [request.encoding for request in requests] == ["int", "bin"]
    assert "prints other values in int than in bin" in capsys.readouterr().err


def test_a_batched_circuit_has_one_instance_in_each_slot():
    source = program("print(x[0] * x[1] + x[2] * x[3]);", "input EncInt x[4] in 0..9;")
    client = compiled(source, "seal", batch=True)
    assert (client["circuit"]["mul"], client["circuit"]["rotate"]) == (2, 0)
    assert client["circuit"]["instances"] == client["params"]["slots"] > 1
    rotating = program("EncInt y = x; rotate_left(y, 1); print_batched(x * y, 4);", "input EncInt x in 0..9;")
    assert compiled(rotating, "seal", lanes=4, batch=True)["circuit"]["instances"] == 1


def test_rankings(tmp_path):
    require("seal")
    require("tfhe")
    path, report = tmp_path / "square.t2", tmp_path / "report.jsonl"
    path.write_text(program("print(x * x + 1);", "input EncInt x in 0..3;"))
    (tmp_path / "x.json").write_text('{"x": 3}')
    finished = t2(
        "compare", path, "--input", tmp_path / "x.json", "--backend=seal", "--backend=tfhe", "--all", "--report", report
    )
    assert finished.returncode == 0, finished.stderr

    records = records_in(report)
    assert {round(record["outputs"][0][0]) for record in records} == {10}
    latency, throughput = (
        [line.split()[1:4] for line in table.splitlines()[3:]] for table in finished.stdout.strip().split("\n\n")
    )

    def names(record):
        params = record["params"]
        return [{"seal": "SEAL", "tfhe": "TFHE-rs"}[params["backend"]], params["scheme"].upper(), params["encoding"]]

    def ranked(candidates, key):
        return [list(name) for name in dict.fromkeys(tuple(names(record)) for record in sorted(candidates, key=key))]

    firsts = {tuple(names(record)): record for record in reversed(records)}.values()
    assert len(latency) == 10
    assert latency == ranked(firsts, lambda record: record["seconds"]["eval"])
    assert throughput == ranked(records, lambda record: record["seconds"]["eval"] / record["circuit"]["instances"])
    assert all(word in finished.stdout for word in ("keys", "upload", "sets/s"))


def test_the_far_slower_are_left_out_unless_they_are_named(tmp_path):
    (tmp_path / "p.t2").write_text(program("print(x * x);", "input EncInt x in 0..60000;"))
    requests = targets_of(Request(tmp_path / "p.t2", inputs={"x": 7}), ["seal", "tfhe"], ["int", "lut", "radix"])

    def kept(named, runs_all=False):
        candidates = shortlist(requests, named, runs_all, None)
        assert [each.seconds for each in candidates] == sorted(each.seconds for each in candidates)
        assert all("--all runs it" in each.error.reason for each in candidates if each.error)
        return [each.request.backend for each in candidates if not each.error]

    assert kept([]) == ["seal"] * 2
    assert kept(["tfhe"]) == ["seal"] * 2 + ["tfhe"]
    assert kept([], runs_all=True) == ["seal"] * 2 + ["tfhe"] * 2


def test_what_cannot_finish_is_listed_with_its_reason():
    require("tfhe")
    flags = ("--input", EXAMPLES / "distance.json", "--backend", "tfhe", "--time-limit", "2", "-O0")
    finished = t2("compare", EXAMPLES / "distance.t2", *flags)
    assert finished.returncode == 1
    assert finished.stdout.startswith("Without a result\n  TFHE-rs CGGI ")
    assert "skipped: it is predicted to take" in finished.stdout

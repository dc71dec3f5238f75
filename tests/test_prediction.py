"""What `t2 explain` predicts, the prices behind it, and the choices made from it."""

import json
import math
import os
from types import SimpleNamespace

import pytest

from support import DISTANCE, program, require, t2, t2_here
from t2.bench import scaled_prices
from t2.bench.calibrate import calibrate, fit_prices
from t2.bench.probes import RING_PROBES
from t2.compiling import prices
from t2.compiling.auto import alike_requests
from t2.compiling.request import Request
from t2.toolchain.catalogue import WORD_ENCODINGS, all_backends, libraries


def test_explain_shows_the_layout_the_costliest_line_and_a_time(tmp_path):
    body = "EncInt s;\nfor (int i = 0; i < 64; i++) {\nEncInt y = x[i] + 1;\ny = y * y * y * y;\ns += y;\n}\nprint(s);"
    (tmp_path / "a.t2").write_text(program(body, "input EncInt x[64] in 0..3;"))
    scalar, packed = (t2("explain", tmp_path / "a.t2", level).stdout for level in ("-O0", "-O2"))
    assert "x: 64 ciphertexts" in scalar
    assert "% at line 6: y = y * y * y * y;" in next(line for line in scalar.splitlines() if "costliest" in line)
    assert "packed by shape" in packed
    assert "x: 64 slots of 1 ciphertext" in packed
    assert "on one thread" in packed


@pytest.mark.parametrize("backend", libraries(), ids=lambda backend: backend.name)
def test_every_scheme_ships_with_prices(backend):
    shipped = json.loads((backend.folder / "prices.json").read_bytes())["seconds"]
    assert shipped.keys() == backend.capabilities["schemes"].keys()
    assert all(0 < price < math.inf for scheme in shipped.values() for price in scheme.values())


def test_calibrating_replaces_the_shipped_prices(tmp_path, monkeypatch):
    require("seal")
    for module in ("compiling.prices", "bench.calibrate"):
        monkeypatch.setattr(f"t2.{module}.own_prices_file", lambda _: tmp_path / "seal.json")
    monkeypatch.setattr("t2.compiling.prices.prices_of", prices.prices_of.__wrapped__)
    monkeypatch.setattr("t2.bench.calibrate.RING_DEGREES", (8192,))
    monkeypatch.setattr("t2.bench.calibrate.ROUNDS", 1)
    measured = json.loads(calibrate(all_backends()["seal"]).read_bytes())["seconds"]
    assert set(measured["ckks"]) == {probe.kind for probe in RING_PROBES}
    params = SimpleNamespace(backend="seal", scheme="bfv", device="cpu")
    circuit = SimpleNamespace(work={"sum": 2, "product": 3})
    expected = 2 * measured["bfv"]["sum"] + 3 * measured["bfv"]["product"]
    assert prices.predicted_seconds(params, circuit) == pytest.approx(expected)


@pytest.fixture
def scaled_file(tmp_path, monkeypatch):
    require("seal")
    monkeypatch.setattr("t2.compiling.prices.own_prices_file", lambda _: tmp_path / "own.json")
    for module in ("compiling.prices", "bench.scaled_prices"):
        monkeypatch.setattr(f"t2.{module}.scaled_prices_file", lambda _: tmp_path / "scaled.json")
    prices.prices_of.cache_clear()
    yield tmp_path / "scaled.json"
    prices.prices_of.cache_clear()


@pytest.mark.usefixtures("scaled_file")
def test_a_machine_three_times_as_slow_gets_three_times_the_prediction_and_is_timed_once(monkeypatch):
    seal, timed = all_backends()["seal"], []
    shipped = prices.prices_of("seal")

    def slowly(_, scheme, *__):
        timed.append(scheme)
        return [({"product": 10}, 30 * shipped[scheme]["product"])]

    params, circuit = SimpleNamespace(backend="seal", scheme="bgv", device="cpu"), SimpleNamespace(work={"sum": 7})
    before = prices.predicted_seconds(params, circuit)
    monkeypatch.setattr(scaled_prices, "samples_of", slowly)
    scaled_prices.scale_prices([seal, seal])
    scaled_prices.scale_prices([seal])
    assert prices.predicted_seconds(params, circuit) == pytest.approx(3 * before)
    assert sorted(timed) == sorted(shipped)


def test_setting_up_times_the_library(scaled_file):
    assert "timing SEAL" in t2_here("setup", "seal").stderr
    seal = all_backends()["seal"]
    shipped, scaled = (prices.read_prices(seal, path)["ckks"] for path in (seal.folder / "prices.json", scaled_file))
    assert scaled != shipped
    assert scaled["sum"] / shipped["sum"] == pytest.approx(scaled["product"] / shipped["product"])


def test_a_cache_that_cannot_be_written_only_keeps_the_shipped_prices(scaled_file):
    scaled_file.parent.rmdir()
    finished = t2_here("setup", "seal")
    assert (finished.returncode, "keeps the prices that ship" in finished.stderr) == (0, True)


def test_a_gpu_takes_a_batch_for_each_bootstrap_in_a_row():
    params = SimpleNamespace(backend="tfhe", scheme="cggi", device="gpu")
    circuit = SimpleNamespace(work={"bootstrap": 100}, depth=100)
    assert prices.predicted_seconds(params, circuit) == pytest.approx(0.4)


def test_noise_does_not_set_the_price_of_work_that_is_barely_seen():
    samples = [({"sum": 100}, 100), ({"product": 100}, 400), ({"product": 100, "rescale": 1}, 520)] * 6
    assert fit_prices(samples) == pytest.approx({"sum": 1, "product": 4.5, "rescale": 2.4}, rel=0.25)


def chosen(tmp_path, source, *flags):
    (tmp_path / "a.t2").write_text(source)
    finished = t2("explain", tmp_path / "a.t2", "--json", *flags)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)["params"]


def test_auto_runs_the_choice_with_the_least_predicted_time(tmp_path):
    for name in ("seal", "lattigo", "tfhe"):
        require(name)
    finished = t2("run", *DISTANCE, "--backend", "auto", "--encoding", "auto", "--report", tmp_path / "report.json")
    assert (finished.stdout, "t2: chose --backend" in finished.stderr) == ("dec(distance) = 298\n", True)
    least = json.loads((tmp_path / "report.json").read_text())["circuit"]["predicted_seconds"]
    for flags in (["--backend", "seal"], ["--backend", "lattigo"], ["--backend", "tfhe", "-w", "10"]):
        assert least <= json.loads(t2("explain", *DISTANCE, "--json", *flags).stdout)["circuit"]["predicted_seconds"]


WORDS = set(WORD_ENCODINGS)


@pytest.mark.parametrize(
    ("body", "options", "encodings"),
    [
        ("print(x * y + x);", {"width": 16}, {"int", *WORDS}),
        ("print(x * y + x);", {"width": 12}, WORDS),
        ("print(x - y);", {"width": 16}, WORDS),
        ("print(x * y ^ x);", {"width": 16}, WORDS),
        ("print(x + y < 70 ? x * x - y : 0);", {}, {"int", *WORDS}),
        ("print(x / 7 - y);", {"width": "exact"}, WORDS),
        ("print(x - y);", {"width": "exact"}, {"int", *WORDS}),
        ("print(x * y);", {"plain_modulus": 257}, {"int"}),
    ],
    ids=["fits", "wraps", "is negative", "needs bits", "signed", "exact with bits", "exact", "modular"],
)
def test_auto_keeps_the_meaning(tmp_path, body, options, encodings):
    (tmp_path / "a.t2").write_text(program(body, "input EncInt x in 0..99, y in 0..99;"))
    offered = alike_requests(Request(tmp_path / "a.t2", encoding="auto", **options))
    assert {request.encoding for request in offered} == encodings


def test_auto_takes_words_where_integers_are_too_wide_to_compare(tmp_path):
    source = program("print(min(x * 300, y * 299 + x));", "input EncInt x in 0..99, y in 0..99;")
    assert chosen(tmp_path, source, "--encoding", "auto")["encoding"] in WORDS


def test_auto_takes_the_faster_scheme_and_explain_points_to_it(tmp_path):
    source = program("print(x * y);", "input EncInt x[4000] in 0..99, y[4000] in 0..99;")
    params = chosen(tmp_path, source, "--scheme", "auto")
    assert (params["backend"], params["encoding"], params["scheme"]) == ("seal", "int", "bgv")
    assert "pass --scheme bgv" in t2("explain", tmp_path / "a.t2").stdout
    assert "pass --scheme bgv" not in t2("explain", tmp_path / "a.t2", "--scheme", "bfv").stdout


def test_auto_never_rounds_integers_or_truncates_reals(tmp_path):
    source = program("print(x * x);", "input EncDouble x in 0..9;")
    assert chosen(tmp_path, source, "--encoding", "auto")["encoding"] == "fp"
    assert chosen(tmp_path, source.replace("EncDouble", "EncInt"), "--encoding", "auto")["encoding"] != "fp"


def test_auto_shows_the_programs_own_fault(tmp_path):
    (tmp_path / "a.t2").write_text(program("print(y);"))
    finished = t2("run", tmp_path / "a.t2", "--encoding", "auto")
    assert (finished.returncode, "a.t2:3:7" in finished.stderr) == (1, True)


def test_damaged_prices_are_named(tmp_path):
    (tmp_path / "prices").mkdir()
    (tmp_path / "prices" / "seal.json").write_text('{"seco')
    (tmp_path / "p.t2").write_text(program("EncInt x = 3; print(x * x);"))
    finished = t2("explain", tmp_path / "p.t2", "--backend", "seal", env=os.environ | {"T2_CACHE": str(tmp_path)})
    assert finished.returncode == 1
    assert "seal.json is damaged" in finished.stderr

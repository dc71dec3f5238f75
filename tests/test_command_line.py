import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from support import DISTANCE, EXAMPLES, program, require, t2, targets
from t2 import cli
from t2.runtime import run


def test_run_prints_results_alone_and_reports_every_field(tmp_path):
    require("seal")
    finished = t2("run", *DISTANCE, "--report", tmp_path / "report.json")
    assert (finished.returncode, finished.stdout) == (0, "dec(distance) = 298\n")
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["format"], report["status"], report["outputs"], report["max_error"]) == (1, "ok", [[298]], 0)
    fixed = {
        "params": "backend device threads scheme encoding ring_degree log_qp plain_modulus security_bits slots",
        "circuit": "hash depth mul mul_plain relin rotate bootstrap",
        "seconds": "compile keygen encrypt prepare eval decrypt",
        "bytes": "keys inputs outputs peak_rss",
    }
    for section, names in fixed.items():
        assert set(names.split()) <= report[section].keys()
    explained = json.loads(t2("explain", *DISTANCE, "--json").stdout)
    assert (explained["params"], explained["circuit"]) == (report["params"], report["circuit"])
    assert report["circuit"]["hash"] in t2("explain", *DISTANCE).stdout


def test_a_refusal_is_reported_with_its_reason(tmp_path):
    finished = t2("run", *DISTANCE, "--backend", "tfhe", "--encoding", "fp", "--report", tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert (finished.returncode, report["status"], report["reason"]) == (
        1,
        "unsupported",
        "tfhe cannot run the fp encoding",
    )


@pytest.mark.parametrize("flags", [["--backend", "nothing"], ["-O3"], ["--threads", "0"], ["--no-such-flag"]])
def test_usage_errors(flags):
    assert t2("run", *DISTANCE, *flags).returncode == 2


def test_a_wrong_result_has_status_3(monkeypatch, tmp_path, capsys):
    def off_by_one(*arguments, real=run.execute):
        result = real(*arguments)
        result.outputs[0][0] += 1
        return result

    monkeypatch.setattr(run, "execute", off_by_one)
    assert cli.main(["run", *map(str, DISTANCE), "--backend", "plain", "--report", str(tmp_path / "report.json")]) == 3
    assert "value 1 is 299, not 298" in capsys.readouterr().err
    assert json.loads((tmp_path / "report.json").read_text())["status"] == "wrong"
    assert cli.main(["bench", "--benchmark", "crc8", "--backend", "seal", "--out", str(tmp_path)]) == 3


def test_number_formats(tmp_path):
    (tmp_path / "p.t2").write_text(
        program("EncInt[] r = {5, 0}; int i; tstart(); print( r[ i ] - 7); tstop(); print_batched(r[1], 2); print(3);")
    )

    def printed(*flags):
        return re.sub(r"\d+ms", "_ms", t2("run", tmp_path / "p.t2", "--backend", "plain", *flags).stdout)

    template = "dec(r[i]-7) = {0}\nTime: _ms\ndec(r[1]) = {1} {1} \n3\n"
    assert printed() == printed("-O0") == template.format(-2, 0)
    assert printed("-w", "4") == template.format(14, 0)
    assert printed("-w", "4", "--printbin") == template.format("1110", "0000")
    assert printed("--encoding", "fp", "--digits", "1") == template.format("-2.0", "0.0")


@pytest.mark.parametrize("target", targets("int", "bin", schemes=["bfv", "cggi"], plain=False))
def test_timers_enclose_their_own_work_at_the_baseline(tmp_path, target):
    require(target["backend"])
    body = "EncInt x = 3, y; tstart(); tstop(); tstart(); for (int i = 0; i < 8; i++) y = x * (x + i); tstop();"
    (tmp_path / "p.t2").write_text(program(body))
    flags = [part for name, value in target.items() for part in (f"--{name}", value)]
    t2(
        "run",
        tmp_path / "p.t2",
        "-O0",
        *flags,
        *(["-w", "2"] * (target["encoding"] == "bin")),
        "--report",
        tmp_path / "r.json",
    )
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["circuit"]["mul"] + report["circuit"]["bootstrap"] >= 8
    assert len(report["timers"]) == 2
    assert sum(report["timers"]) <= report["seconds"]["eval"]


def test_loose_ranges_draw_a_warning(tmp_path):
    require("seal")
    (tmp_path / "p.t2").write_text(program("print(x * x);", "input EncDouble x in 0..1000000;"))
    # Its square is so far below the noise that no lucky draw leaves ten good bits.
    (tmp_path / "x.json").write_text('{"x": 1e-9}')
    assert "good bits" in t2("run", tmp_path / "p.t2", "--input", tmp_path / "x.json").stderr


@pytest.mark.parametrize("target", targets("fp", plain=False))
def test_iris_classes_are_those_in_the_clear(target):
    require(target["backend"])
    iris = EXAMPLES / "iris"
    finished = t2(
        "run",
        iris / "iris.t2",
        "--backend",
        target["backend"],
        "--lanes",
        150,
        "--input",
        iris / "flowers.csv",
        "--input",
        iris / "model.json",
    )
    scores = np.array([line.partition("=")[2].split() for line in finished.stdout.splitlines()], dtype=float)
    model = json.loads((iris / "model.json").read_text())
    clear = np.loadtxt(iris / "flowers.csv", delimiter=",", skiprows=1) @ np.transpose(model["weight"]) + model["bias"]
    assert scores.argmax(axis=0).tolist() == clear.argmax(axis=1).tolist()
    assert (clear.argmax(axis=1) == np.repeat(range(3), 50)).sum() == 147


def test_digits_are_read_as_in_the_clear():
    require("seal")
    finished = t2(EXAMPLES / "digits" / "accuracy.py", command="python")
    assert finished.stdout == "in the clear: 354 of 360 right\nencrypted: 354 of 360 right, 0 differ\n"


def test_a_missing_toolchain_skips_its_backend_with_advice(tmp_path):
    environment = os.environ | {"PATH": str(Path(sys.executable).parent), "T2_CACHE": str(tmp_path)}
    finished = t2("bench", "--benchmark", "crc8", "--backend", "tfhe", "--out", tmp_path, env=environment)
    assert finished.returncode == 0
    assert "skipping TFHE-rs" in finished.stderr
    assert "rustup.rs" in finished.stderr
    assert "go.dev" in t2("doctor", env=environment).stdout
    assert t2("setup", "lattigo", env=environment).returncode == 1


@pytest.mark.parametrize("backend", ["helib", "seal"])
def test_a_run_leaves_the_working_folder_alone(tmp_path, backend):
    require(backend)
    (tmp_path / "p.t2").write_text(program("EncInt x = 1; print(x & x);"))
    assert t2("run", "p.t2", "--backend", backend, "-w", "1", cwd=tmp_path).stdout == "dec(x&x) = 1\n"
    assert [path.name for path in tmp_path.iterdir()] == ["p.t2"]


def test_the_command_starts_without_the_libraries_that_are_slow_to_load():
    finished = t2("-c", "import sys, t2.cli; print(*sys.modules)", command="python")
    assert {"t2.cli.parser", "numpy", "matplotlib", "distributed"} & set(finished.stdout.split()) == {"t2.cli.parser"}

"""`t2 bench` and `t2 export`: the matrix, its limits, and what survives a fault."""

import csv
import fcntl
import io
import json
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from msgspec.structs import replace as changed

from support import records_in, require, t2, wait_for
from t2.base import machine
from t2.base.errors import T2Error
from t2.bench.matrix import Selection, outcome_text, run_cell, run_matrix
from t2.bench.peers import run_peers
from t2.bench.suite import Cell
from t2.cli.parser import main
from t2.runtime.forecast import Forecast
from t2.runtime.runner import Execution
from t2.toolchain.build import ensure_built
from t2.toolchain.catalogue import all_backends

CHI_SQUARED = ("--benchmark", "chi_squared", "--backend", "seal")
PLAIN_CELL = replace(Selection("smoke", ["chi_squared"], backends=["seal"]).cells()[0], backend=all_backends()["plain"])


def is_alive(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_filters_and_dimensions():
    def listed(*flags):
        return t2("bench", "--list", "--preset", "full", *flags).stdout.splitlines()

    one = ("--benchmark", "matrix_product", "--backend", "seal", "--scheme", "bfv")
    assert listed(*one, "--size", "16") == [
        f"matrix_product (16 x 16, entries to 9) seal int bfv -O{n}" for n in (0, 2)
    ]
    assert [
        line.partition("-O1")[2]
        for line in listed(*one, "--size=4", "-O1", "--threads=1", "--threads=2", "--device=gpu")
    ] == [
        " gpu",
        " 2 threads gpu",
    ]
    assert "no cell matches" in t2("bench", "--size", "5000").stderr


def test_a_run_is_recorded_shown_and_exported(tmp_path):
    require("seal")
    finished = t2("bench", *CHI_SQUARED, "--out", tmp_path, "--device", "cpu", "--device", "gpu")
    assert finished.returncode == 0
    assert (finished.stdout.count(" ok "), finished.stdout.count(" unsupported")) == (3, 3)
    assert "[1/6, " in finished.stderr
    assert " left] chi_squared" in finished.stderr
    records = records_in(tmp_path / "smoke.jsonl")
    assert [(record["params"]["threads"], record["status"]) for record in records] == [
        (1, "ok"),
        (1, "unsupported"),
    ] * 3
    assert [path.name for path in tmp_path.iterdir()] == ["smoke.jsonl"]

    records[1]["reason"] = "=1+1"
    (tmp_path / "smoke.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    rows = list(csv.DictReader(io.StringIO(t2("export", "--results", tmp_path).stdout)))
    assert [row["seconds.eval"] for row in rows[:2]] == [repr(records[0]["seconds"]["eval"]), ""]
    assert (rows[0]["benchmark.name"], rows[1]["reason"]) == ("chi_squared", "'=1+1")


def test_a_finished_run_is_measured_again_unless_only_missing(tmp_path):
    require("seal")
    t2("bench", *CHI_SQUARED, "--scheme", "bfv", "--out", tmp_path)
    t2("bench", *CHI_SQUARED, "--scheme", "bfv", "--out", tmp_path)
    t2("bench", *CHI_SQUARED, "--encoding", "int", "--only-missing", "--out", tmp_path)
    assert [record["params"]["scheme"] for record in records_in(tmp_path / "smoke.jsonl")] == ["bfv", "bfv", "bgv"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
def test_a_killed_run_keeps_its_records_leaves_no_runner_and_resumes(tmp_path, stop):
    require("seal")
    require("tfhe")
    flags = [*CHI_SQUARED, "--backend", "tfhe", "--out", str(tmp_path)]
    flags += [f"--encoding={encoding}" for encoding in ("int", "fp", "bin")]
    results, runner = tmp_path / "smoke.jsonl", ensure_built(all_backends()["tfhe"])

    def gate_runner():
        children = Path(f"/proc/{bench.pid}/task/{bench.pid}/children").read_text().split()
        # The compiler is a child too, and may end at any moment.
        with suppress(FileNotFoundError, ProcessLookupError):
            return next((child for child in children if Path(f"/proc/{child}/exe").readlink() == runner), None)

    command = [Path(sys.executable).with_name("t2"), "bench", *flags]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as bench:  # noqa: PLW1509
        wait_for(lambda: results.exists() and results.read_text().count("\n") == 3)
        child = wait_for(gate_runner)
        # A stopped runner cannot end by itself, so only being killed ends it.
        subprocess.run(["kill", "-STOP", child], check=True)
        bench.send_signal(stop)
    assert bench.returncode == (-stop if stop == signal.SIGKILL else 130)
    wait_for(lambda: not is_alive(child))
    before = records_in(results)
    assert [record["status"] for record in before] == ["ok"] * 3

    with results.open("a") as file:
        file.write('{"format": 1, "sta')
    resumed = t2("bench", *flags)
    assert (resumed.returncode, resumed.stdout.count(" ok ")) == (0, 4)
    assert "3 of 4 cells are done" in resumed.stderr
    assert records_in(results)[:3] == before
    assert [record["params"]["backend"] for record in records_in(results)[3:]] == ["tfhe"]
    assert (tmp_path / "smoke.cut").read_text() == '{"format": 1, "sta\n'


FAULTY_RUNNERS = {
    "crashes": ("os.kill(os.getpid(), signal.SIGSEGV)", "error", "segmentation fault"),
    "fails": ("sys.exit('no such key')", "error", "no such key"),
    "babbles": ("print('hello', flush=True); time.sleep(600)", "error", "no message: hello"),
    "ends without a result": ("pass", "error", "exit status 0"),
    "hangs": ("time.sleep(600)", "timeout", "time limit of 3 s"),
    "hangs in silence": ("os.close(1); time.sleep(600)", "timeout", "time limit of 3 s"),
    "grows": ("held = b'x' * 400_000_000; time.sleep(600)", "out_of_memory", "memory limit of 0.2 GB"),
    "is refused memory": ("sys.exit('std::bad_alloc')", "out_of_memory", "could not get more memory"),
    "is killed by the system": ("os.kill(os.getpid(), signal.SIGKILL)", "out_of_memory", "system killed"),
    "returns a wrong value": (
        "message = json.loads(subprocess.check_output([REAL, sys.argv[1]]).splitlines()[-1])\n"
        "message['result']['outputs'][0][0] += 1\nprint(json.dumps(message))",
        "wrong",
        "differs from the reference interpreter",
    ),
}


@pytest.mark.parametrize("fault", FAULTY_RUNNERS)
def test_a_faulty_runner_spoils_only_its_own_cell(tmp_path, monkeypatch, fault):
    require("seal")
    code, status, reason = FAULTY_RUNNERS[fault]
    real, faulty, pids = ensure_built(all_backends()["seal"]), tmp_path / "runner", tmp_path / "pids"
    faulty.write_text(
        f"#!{sys.executable}\nimport json, os, signal, subprocess, sys, time\nREAL = {str(real)!r}\n"
        "helper = subprocess.Popen(['sleep', '600'], stdout=subprocess.DEVNULL)\n"
        f"with open({str(pids)!r}, 'w') as file: print(os.getpid(), helper.pid, file=file)\n{code}\n"
    )
    faulty.chmod(0o755)
    runners = iter([real, faulty, real])
    monkeypatch.setattr("t2.runtime.run.runner_for", lambda *_: next(runners))

    limit = "3" if status == "timeout" else "600"
    code = main(["bench", *CHI_SQUARED, "--out", str(tmp_path), "--time-limit", limit, "--memory-limit", "0.2"])
    records = records_in(tmp_path / "smoke.jsonl")
    assert [record["status"] for record in records] == ["ok", status, "ok"]
    assert reason in records[1]["reason"]
    assert code == (3 if status == "wrong" else 1)
    wait_for(lambda: not any(map(is_alive, pids.read_text().split())))


def test_a_program_that_differs_from_its_reference_is_wrong(monkeypatch):
    right = PLAIN_CELL.expectation()
    monkeypatch.setattr(Cell, "expectation", lambda _: replace(right, values=[right.values[0] + 1, *right.values[1:]]))
    assert run_cell(PLAIN_CELL, Execution()).status == "wrong"


@pytest.mark.parametrize(
    ("flags", "status", "reason"),
    [
        (
            ["--backend", "tfhe", "--encoding", "bin", "--time-limit", "60"],
            "timeout",
            "skipped: it is predicted to take",
        ),
        (["--backend", "seal", "--scheme", "bfv", "--memory-limit", "0.01"], "out_of_memory", "skipped: its inputs"),
    ],
)
def test_a_cell_predicted_to_pass_a_limit_is_never_started(tmp_path, monkeypatch, flags, status, reason):
    require(flags[1])
    monkeypatch.setattr("t2.runtime.run.execute", lambda *_: pytest.fail("the runner was started"))
    cell = ["--preset", "full", "--benchmark", "euclidean_distance", "--size", "128", "-O0"]
    # The compiler must not be what passes so small a limit.
    monkeypatch.setattr("t2.base.process._resident_bytes", lambda _: 0)
    assert main(["bench", *cell, *flags, "--out", str(tmp_path)]) == 0
    (record,) = records_in(tmp_path / "full.jsonl")
    assert (record["status"], record["skipped"], "eval" in record["seconds"]) == (status, True, False)
    assert record["reason"].startswith(reason)


def test_predictions_follow_this_machine():
    record = run_cell(PLAIN_CELL, Execution())
    past = changed(record, seconds={"keygen": 2.0, "eval": 5.0}, circuit=changed(record.circuit, predicted_seconds=1.0))
    larger = changed(record, circuit=changed(record.circuit, predicted_seconds=3.0))
    assert Forecast([past]).seconds(larger) == pytest.approx(17)


def test_short_cells_repeat_after_a_warm_up_and_unstable_ones_say_so():
    record = run_cell(PLAIN_CELL, Execution(repeats=6, repeat_seconds=600))
    assert len(record.samples) == 5
    assert record.seconds["eval"] == sorted(record.samples)[2]
    assert "unstable" in outcome_text(changed(record, samples=[1.0, 1.1, 1.5, 2.0, 2.2]))
    assert "unstable" not in outcome_text(changed(record, samples=[1.0, 1.01, 1.02, 1.03, 9.0]))


def test_the_peer_is_measured_beside_us_at_the_same_security(tmp_path):
    require("seal")
    chosen = Selection("smoke", ["euclidean_distance"], backends=["seal"], schemes=["bfv", "ckks"])
    run_peers(chosen, Execution(), tmp_path / "peers.jsonl")
    records = records_in(tmp_path / "peers.jsonl")
    assert [record["params"]["backend"] for record in records] == ["seal", "tenseal-vector", "tenseal-tensor"] * 2
    for record in records:
        assert (record["status"], record["seconds"]["eval"] > 0) == ("ok", True)
        assert record["params"]["log_qp"] <= {2048: 53, 4096: 109, 8192: 218}[record["params"]["ring_degree"]]


def test_two_runs_do_not_share_a_file(tmp_path):
    with (tmp_path / "smoke.jsonl").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        with pytest.raises(T2Error, match="another `t2 bench` is writing"):
            run_matrix([PLAIN_CELL], Execution(), tmp_path / "smoke.jsonl")


@pytest.mark.parametrize(
    ("listed", "recorded"),
    [
        ("AMD EPYC", "AMD EPYC (family 25, model 1)"),
        ("Intel(R) Xeon(R) Processor @ 2.60GHz", "Intel(R) Xeon(R) Processor @ 2.60GHz (family 25, model 1)"),
        ("AMD EPYC 7763 64-Core Processor", "AMD EPYC 7763 64-Core Processor"),
    ],
)
def test_a_processor_without_a_model_number_is_told_from_other_generations(monkeypatch, listed, recorded):
    monkeypatch.setattr(machine, "processor_field", {"model name": listed, "cpu family": "25", "model": "1"}.get)
    assert machine.describe_machine()["processor"] == recorded

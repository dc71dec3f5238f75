"""The GPU path but for its CUDA calls: the CPU runs the circuits, waves and splitting that GPUs would."""

import json
import os
import random
import subprocess
import sys

import pytest

from cggi_audit import largest_variance, read_circuit
from random_programs import word_network
from support import program, records_in, require, t2
from t2.bench import Selection
from t2.build import ensure_built
from t2.bundle import bundled_cells, fill_bundle
from t2.catalogue import all_backends
from t2.errors import T2Error
from t2_plots.records import cell_of

NO_GPU = os.environ | {"CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    """With the CPU's runner, and a few small cells."""
    require("tfhe")
    on_gpu = {"backends": ["tfhe"], "encodings": ["lut"], "devices": ["gpu"]}
    cells = {
        "checks": Selection("smoke", ["chi_squared"], **on_gpu).cells(),
        "benchmarks": Selection("quick", ["vector_bitwise"], **on_gpu).cells()[:1],
    }
    folder = tmp_path_factory.mktemp("bundle")
    fill_bundle(ensure_built(all_backends()["tfhe"]), cells, folder)
    return folder


def run_script(bundle, *flags):
    # Without site-packages, as on a bare machine.
    command = [sys.executable, "-S", bundle / "run.py", *flags]
    return subprocess.run(command, capture_output=True, text=True, env=NO_GPU, check=False)


@pytest.mark.slow
def test_waves_are_split_evenly_over_gpus(bundle, tmp_path):
    finished = run_script(bundle, "--rehearse", "2", "--out", tmp_path)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    record = json.loads((tmp_path / "rehearsal.jsonl").read_text())
    assert record["status"] == "ok"
    assert record["waves"] == [[1, record["circuit"]["bootstrap"] / 2]] * 2
    assert "gpu" not in cell_of(record)
    assert t2("plot", "--results", tmp_path, "--out", tmp_path).returncode == 1


def test_the_script_stops_at_its_time_limit(bundle, tmp_path):
    finished = run_script(bundle, "--rehearse", "1", "--time-limit", "0.01", "--out", tmp_path)
    assert (finished.returncode, "stopped at the time limit" in finished.stdout) == (1, True)


def test_the_script_needs_a_gpu(bundle, tmp_path):
    finished = run_script(bundle, "--out", tmp_path)
    assert (finished.returncode, "there is no GPU" in finished.stderr) == (1, True)
    assert not any(tmp_path.iterdir())


def test_a_bundle_overwrites_no_other_folder(tmp_path):
    (tmp_path / "run.py").write_text("mine")
    with pytest.raises(T2Error, match="is not empty"):
        fill_bundle(tmp_path / "runner", {}, tmp_path)
    assert (tmp_path / "run.py").read_text() == "mine"


def test_the_bundle_times_each_kind_of_benchmark_on_both_devices():
    timed = {(cell.benchmark, cell.device) for cell in bundled_cells()["benchmarks"]}
    kinds = ("vector_arithmetic", "vector_bitwise", "vector_relational")
    assert timed == {(kind, device) for kind in kinds for device in ("cpu", "gpu")}


@pytest.mark.parametrize("seed", range(8))
def test_gpu_circuits_take_one_table_for_each_rotation(seed):
    source, options = word_network(random.Random(seed))
    client, operations = read_circuit(source, "tfhe", device="gpu", **options)
    assert not {"blind_rotate", "extract"} & {operation["op"] for operation in operations}
    assert largest_variance(client, operations) <= client["params"]["largest_norm"] ** 2


def test_without_a_gpu_nothing_falls_back_to_the_cpu(tmp_path):
    (tmp_path / "p.t2").write_text(program("EncInt a = 3; print(a * a);"))
    finished = t2("run", tmp_path / "p.t2", "--backend", "tfhe", "--device", "gpu", env=NO_GPU)
    assert (finished.returncode, finished.stdout, "there is no GPU" in finished.stderr) == (1, "", True)

    t2("bench", "--backend=tfhe", "--benchmark=crc8", "--device=gpu", "--out", tmp_path, env=NO_GPU)
    records = records_in(tmp_path / "smoke.jsonl")
    assert {(record["status"], record["params"]["device"]) for record in records} == {("unsupported", "gpu")}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["tfhe", "--gpu"], 1, "name its architecture"),
        (["seal", "--gpu", "sm_90"], 1, "seal does not run on a GPU"),
        (["--gpu", "tfhe"], 2, "name backends before --gpu"),
    ],
)
def test_setup_says_what_is_wrong(arguments, status, message):
    finished = t2("setup", *arguments, env=NO_GPU)
    assert (finished.returncode, message in finished.stderr) == (status, True), finished.stderr

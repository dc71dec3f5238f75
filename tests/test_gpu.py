"""The GPU path but for its CUDA calls: the CPU runs the circuits, waves and splitting that GPUs would."""

import json
import os
import random
import subprocess
import sys

import pytest
from msgspec.structs import replace

from cggi_audit import largest_variance, read_circuit
from random_programs import word_network
from support import program, records_in, require, t2, typed
from t2.base.errors import T2Error
from t2.base.process import Limits
from t2.bench.bundle import bundled_cells, fill_bundle
from t2.bench.matrix import Selection
from t2.compiling.request import Request
from t2.compiling.t2c import compile_program
from t2.formats.results import cell_of
from t2.runtime.checking import make_job
from t2.runtime.runner import Execution, execute
from t2.runtime.slots import join_outputs
from t2.toolchain.build import ensure_built
from t2.toolchain.catalogue import all_backends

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
    (folder / "architecture").write_text("sm_90")
    (folder / "cuda").write_text("13")
    return folder


def run_script(bundle, *flags, env=NO_GPU):
    # Without site-packages, as on a bare machine.
    command = [sys.executable, "-S", bundle / "run.py", *flags]
    return subprocess.run(command, capture_output=True, text=True, env=env, check=False)


def test_waves_are_split_evenly_over_gpus(bundle, tmp_path):
    finished = run_script(bundle, "--rehearse", "2", "--out", tmp_path)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    record = json.loads((tmp_path / "rehearsal.jsonl").read_text())
    assert record["status"] == "ok"
    assert record["waves"] == [[1, record["circuit"]["bootstrap"] / 2]] * 2
    assert "gpu" not in cell_of(typed(record))
    assert t2("plot", "--results", tmp_path, "--out", tmp_path).returncode == 1


@pytest.mark.sweep(sample="266-2")
@pytest.mark.parametrize(("width", "waves"), [(264, 1), (266, 2)])
def test_a_wave_wider_than_a_part_is_split_so_that_its_parts_overlap(width, waves, tmp_path):
    require("tfhe")
    (tmp_path / "p.t2").write_text(program("print(a & b);", "input EncInt a, b;"))
    request = Request(tmp_path / "p.t2", "tfhe", width=width, inputs={"a": 2**width - 2, "b": 2**width - 3})
    compiled = compile_program(request, tmp_path, "--reference")
    job = replace(make_job(compiled.client, compiled.reference()), rehearsed_gpus=1)
    result = execute(ensure_built(all_backends()["tfhe"]), tmp_path, job, Execution(threads=2), Limits())
    assert result.waves == [[waves, width]]
    assert join_outputs(compiled.client, result.outputs) == [2**width - 4]


def with_driver(folder, version):
    """An environment whose NVIDIA driver is a mock, with one GPU and this version of CUDA."""
    (folder / "driver.cpp").write_text(f"""extern "C" {{
      int cuDriverGetVersion(int* version) {{ *version = {version}; return 0; }}
      int cuInit() {{ return 0; }}
      int cuDeviceGetCount(int* count) {{ *count = 1; return 0; }}
      int cuDeviceGet() {{ return 0; }}
      int cuDeviceGetName() {{ return 0; }}
      int cuDeviceGetAttribute(int* value, int attribute) {{ *value = attribute == 75 ? 9 : 0; return 0; }}
    }}""")
    subprocess.run(["c++", "-shared", "-fPIC", "driver.cpp", "-o", "libcuda.so.1"], cwd=folder, check=True)
    # With no installed nvcc, the toolkit is the pinned one.
    return os.environ | {"LD_LIBRARY_PATH": str(folder), "CUDACXX": str(folder / "no nvcc")}


def test_an_old_driver_is_refused_before_anything_is_built_or_run(bundle, tmp_path):
    (tmp_path / "p.t2").write_text(program("EncInt a = 3; print(a * a);"))
    old = with_driver(tmp_path, 12080)
    for finished in (
        run_script(bundle, "--out", tmp_path, env=old),
        t2("run", tmp_path / "p.t2", "--backend", "tfhe", "--device", "gpu", env=old),
    ):
        assert (finished.returncode, finished.stdout) == (1, "")
        assert (
            "it runs CUDA 12.8, and the GPU runner is for CUDA 13, which needs driver 580 or later" in finished.stderr
        )

    # This bundle holds the CPU's runner, which is reached once the driver is new enough.
    finished = run_script(bundle, "--out", tmp_path, env=with_driver(tmp_path, 13000))
    assert "this runner was not built for the gpu" in finished.stdout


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

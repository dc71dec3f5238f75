"""TFHE-rs's own integer types, on the operations of `radix_arithmetic`."""

import json
import statistics
import subprocess
from pathlib import Path

import msgspec
from msgspec.structs import replace

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.bench.suite import Cell
from t2.formats.report import Record
from t2.formats.results import TFHE_PEER
from t2.runtime.checking import without_warm_up
from t2.runtime.run import blank_record
from t2.runtime.runner import Execution
from t2.toolchain.build import workshop
from t2.toolchain.catalogue import all_backends
from t2.toolchain.compilers import TOOLCHAINS, build_command, run_step

OPERATIONS = ("sum", "difference", "product", "comparison", "left_shift", "right_shift")


class PeerResult(msgspec.Struct):
    value: int
    log2_p_fail: float
    keygen: float
    samples: list[float]


def build() -> Path:
    backend = all_backends()["tfhe"]
    TOOLCHAINS[backend.toolchain].version()
    command, runner = build_command(backend.toolchain, workshop(backend) / "work")
    say("t2: building TFHE-rs's own integers; the first time takes several minutes")
    run_step("building the peer", [*command, "--features", "peer", "--example", "peer"], backend.folder)
    return runner.parent / "examples" / "peer"


def measure(program: Path, cell: Cell, execution: Execution) -> Record:
    request, expected = cell.prepare()
    job = {
        "operation": OPERATIONS[cell.constants["OPERATION"]],
        "width": cell.width,
        "steps": cell.constants["STEPS"],
        **{name: values[0] for name, values in request.inputs.items()},
        "repeats": execution.repeats,
        "repeat_seconds": execution.repeat_seconds,
    }
    finished = subprocess.run([program, json.dumps(job)], capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise T2Error(f"the peer failed on {cell}: {finished.stderr.strip()}")
    result = msgspec.json.decode(finished.stdout, type=PeerResult)

    record = blank_record(request, execution, cell.describe())
    record.outputs = [[result.value]]
    record.params = replace(record.params, backend=TFHE_PEER, security_bits=128, log2_failure=result.log2_p_fail)
    record.samples = without_warm_up(result.samples)
    record.seconds = {"keygen": result.keygen, "eval": statistics.median(record.samples)}
    record.max_error = abs(result.value - expected[0])
    if record.max_error:
        record.status, record.reason = "wrong", f"the peer gave {result.value}, not {expected[0]}"
    return record

#!/usr/bin/env python3
"""Checks T2's GPU path on this machine, then times it against the CPU, and writes records for `t2 plot`."""

import json
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from argparse import ArgumentParser, Namespace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from t2.base.errors import T2Error
from t2.base.gpus import require_driver, visible_architecture, visible_gpus
from t2.base.machine import cores, describe_machine

# The GPU machine may have only the standard library, so a record is plain JSON here.
Record = dict[str, Any]

HERE = Path(__file__).resolve().parent
# A circuit with this many blind rotations at each depth should keep a GPU busy.
WIDE = 4096
LEAST_SHARE_OF_RAW_RATE = 0.8
MEASURED = ("bytes", "library", "noise_variance", "waves", "raw_rate")
# A rehearsal leaves out larger benchmarks, which would take a CPU hours.
MOST_REHEARSED_BOOTSTRAPS = 2000


def is_wide(record: Record) -> bool:
    return bool(record["circuit"]["bootstrap"] >= WIDE * max(record["circuit"]["depth"], 1))


def run_cell(folder: Path, options: Namespace, deadline: float, *, is_timed: bool) -> Record:
    record, job, expected = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("record", "job", "expected")
    )
    now = datetime.now(timezone.utc)  # noqa: UP017 - the machine may have Python 3.10
    record |= {"machine": describe_machine(), "date": now.isoformat(timespec="seconds")}
    params = record["params"]
    job |= {"threads": cores(), "repeats": 4 if is_timed else 1, "repeat_seconds": 5}
    job["measures_raw_rate"] = is_timed and params["device"] == "gpu" and is_wide(record)
    if params["device"] == "cpu":
        params["threads"] = cores()
    elif options.rehearse:
        job |= {"params": params | {"device": "cpu"}, "rehearsed_gpus": options.rehearse}
        params |= {"device": "cpu", "rehearsed_gpus": options.rehearse}
    else:
        params["gpus"] = [gpu.name for gpu in visible_gpus()]
    (folder / "job.json").write_text(json.dumps(job))

    try:
        seconds = max(deadline - time.monotonic(), 0)
        ended = subprocess.run([HERE / "runner", folder], capture_output=True, text=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        return dict(record, status="timeout", reason=f"stopped at the time limit of {options.time_limit:g} s")
    if ended.returncode != 0:
        return dict(record, status="error", reason=f"the runner failed ({ended.returncode}): {ended.stderr[-2000:]}")
    result = json.loads(ended.stdout.splitlines()[-1])["result"]
    # The first of several evaluations is the warm-up.
    samples = result["samples"][1:] or result["samples"]
    record["seconds"] |= result["seconds"] | {"eval": statistics.median(samples)}
    record |= {name: result[name] for name in MEASURED if name in result} | {"samples": samples, "timers": []}
    if wrong := [i for i, slots in enumerate(expected["slots"]) if result["outputs"][i] != slots]:
        reason = f"{len(wrong)} of the {len(expected['slots'])} decrypted bits differ from the reference interpreter's"
        return dict(record, status="wrong", reason=reason)
    return dict(record, outputs=expected["outputs"], max_error=0)


def share_of_raw_rate(record: Record) -> float:
    return float(record["circuit"]["bootstrap"] / record["seconds"]["eval"] / record["raw_rate"])


def show(record: Record) -> None:
    params, benchmark = record["params"], record["benchmark"]
    text = (
        f"{record['seconds']['eval']:.4g} s" if record["status"] == "ok" else f"{record['status']}: {record['reason']}"
    )
    if record.get("raw_rate"):
        text += f", {share_of_raw_rate(record):.0%} of the raw {record['raw_rate']:,.0f} bootstraps a second"
    print(
        f"{benchmark['name']} ({benchmark['size']}) -O{params['optimisation']} {params['device']}: {text}", flush=True
    )


def append(results: Path, record: Record) -> None:
    # A run that was killed may have left half a line.
    is_cut = results.exists() and results.read_bytes()[-1:] not in (b"", b"\n")
    with results.open("a", encoding="utf-8") as file:
        file.write("\n" * is_cut + json.dumps(record) + "\n")


def benchmarks_to_run(options: Namespace, circuits: Path) -> list[Path]:
    folders = sorted(circuits.glob("benchmarks/*"))
    if not options.rehearse:
        return folders
    sizes = {folder: json.loads((folder / "record.json").read_bytes())["circuit"]["bootstrap"] for folder in folders}
    small = [folder for folder in folders if sizes[folder] <= MOST_REHEARSED_BOOTSTRAPS]
    print(f"Rehearsing the {len(small)} of {len(folders)} with at most {MOST_REHEARSED_BOOTSTRAPS:,} bootstraps")
    return small


def run_all(options: Namespace, circuits: Path, deadline: float) -> int:
    print("Checking", flush=True)
    for folder in sorted(circuits.glob("checks/*")):
        show(record := run_cell(folder, options, deadline, is_timed=False))
        if record["status"] != "ok":
            return 3 if record["status"] == "wrong" else 1

    print("Benchmarking", flush=True)
    options.out.mkdir(parents=True, exist_ok=True)
    results = options.out / ("rehearsal.jsonl" if options.rehearse else "gpu.jsonl")
    records = []
    for folder in benchmarks_to_run(options, circuits):
        records.append(run_cell(folder, options, deadline, is_timed=True))
        show(records[-1])
        append(results, records[-1])
    print(f"Records added to {results}")

    if shares := [share_of_raw_rate(record) for record in records if record.get("raw_rate")]:
        verdict = "meets" if max(shares) >= LEAST_SHARE_OF_RAW_RATE else "MISSES"
        print(f"Wide circuits reach {min(shares):.0%} to {max(shares):.0%} of the raw rate; the best {verdict} the aim")
    statuses = {record["status"] for record in records}
    return 3 if "wrong" in statuses else int(bool(statuses - {"ok"}))


def check_machine() -> None:
    if (found := visible_architecture()) != (built := (HERE / "architecture").read_text()):
        raise T2Error(f"this bundle is for {built}, and the GPU is {found}; make another with ARCH={found}")
    require_driver(int((HERE / "cuda").read_text()))


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    parser.add_argument("--time-limit", type=float, default=450, metavar="SECONDS", help="in all (default: 450)")
    parser.add_argument("--rehearse", type=int, metavar="N", help="use no GPU: run the waves of N GPUs on the CPU")
    options = parser.parse_args()
    deadline = time.monotonic() + options.time_limit
    if options.rehearse is not None and not 1 <= options.rehearse <= 16:
        parser.error("--rehearse takes 1 to 16 GPUs")
    if not options.rehearse:
        check_machine()
    with tempfile.TemporaryDirectory(prefix="t2-") as folder, tarfile.open(HERE / "circuits.tar.xz") as archive:
        # Debian 12's Python has no filters. The archive is the bundle's own, and holds only plain files.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
        return run_all(options, Path(folder), deadline)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except T2Error as error:
        sys.exit(error.shown)

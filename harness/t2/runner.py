"""Runs a backend's runner in its own process, and follows its progress."""

import json
import os
import signal
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from t2.errors import T2Error
from t2.progress import progress_bar

# Runners spread operations over threads themselves, so no library may take more cores.
ONE_THREAD_INSIDE_LIBRARIES = {"OMP_NUM_THREADS": "1"}
STEPS = {
    "keygen": "making keys",
    "encrypt": "encrypting",
    "prepare": "encoding constants",
    "eval": "evaluating",
    "decrypt": "decrypting",
}


@dataclass(frozen=True)
class Execution:
    threads: int = 1
    # Evaluation repeats until it has run this often, or for this long.
    repeats: int = 1
    repeat_seconds: float = 0.0
    time_limit: float | None = None


def execute(runner: Path, folder: Path, job: dict[str, Any], execution: Execution) -> dict[str, Any]:
    """The runner's result; see docs/backends.md."""
    settings = {"threads": execution.threads, "repeats": execution.repeats, "repeat_seconds": execution.repeat_seconds}
    (folder / "job.json").write_text(json.dumps(job | settings))
    log = folder / "runner.log"
    finished, expired = threading.Event(), threading.Event()
    result = None
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [runner, folder],
            env=os.environ | ONE_THREAD_INSIDE_LIBRARIES,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
        progress_bar("starting") as bar,
    ):

        def watch() -> None:
            while not finished.wait(0.5):
                bar.update(0)
                if execution.time_limit is not None and bar.format_dict["elapsed"] > execution.time_limit:
                    expired.set()
                    process.kill()

        threading.Thread(target=watch, daemon=True).start()
        try:
            for line in process.stdout or ():
                message = json.loads(line)
                result = message.get("result")
                if "step" in message:
                    share = f" {message['done'] / message['total']:.0%}" if "done" in message else ""
                    bar.set_description_str(STEPS[message["step"]] + share, refresh=False)
            process.wait()
        finally:
            finished.set()
            process.kill()

    if result is not None:
        return dict(result)
    if expired.is_set():
        raise T2Error(f"stopped after {execution.time_limit:g} s", "timeout")
    if process.returncode == -signal.SIGKILL:
        raise T2Error("the system killed the runner, as it does when memory runs out", "out_of_memory")
    detail = log.read_text(errors="replace").strip()[-2000:] or f"exit status {process.returncode}"
    raise T2Error(f"the runner failed: {detail}")

"""Times a sigmoid in T2 beside Lattigo's and OpenFHE's own evaluators, for equal error and on one thread.

A library gets the least degree, and then the least scale, at which it meets the error.
"""

import json
import os
import shlex
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.polynomial import Chebyshev
from tabulate import tabulate

from t2.compiling.request import Request
from t2.runtime.run import run
from t2.runtime.runner import Execution
from t2.toolchain.build import ensure_built, workshop
from t2.toolchain.catalogue import all_backends

SOURCES = Path(__file__).resolve().with_name("evaluators")
CASES = ((8, 1e-3), (8, 1e-6), (32, 1e-4))
ONE_THREAD = os.environ | {"GOMAXPROCS": "1", "OMP_NUM_THREADS": "1"}


def build(name: str, program: Path) -> None:
    backend = all_backends()[name]
    ensure_built(backend)
    if name == "lattigo":
        subprocess.run(["go", "build", "-o", program, SOURCES / "lattigo.go"], cwd=backend.folder, check=True)
        return
    # The runner's own build knows where OpenFHE is.
    work = workshop(backend) / "work"
    words = shlex.split(json.loads((work / "compile_commands.json").read_text())[0]["command"])
    libraries = [word for word in (work / "build.ninja").read_text().split() if "libOPENFHE" in word]
    linking = [*dict.fromkeys(libraries), f"-Wl,--disable-new-dtags,-rpath,{Path(libraries[0]).parent}"]
    subprocess.run(
        [*words[: words.index("-o")], SOURCES / "openfhe.cpp", "-o", program, *linking], cwd=work, check=True
    )


def least_degree(radius: int, error: float) -> int:
    x = np.linspace(-radius, radius, 2048)
    for degree in range(3, 248, 2):
        series = Chebyshev.interpolate(lambda t: 1 / (1 + np.exp(-t)), degree, [-radius, radius])
        if np.abs(series(x) - 1 / (1 + np.exp(-x))).max() < 0.9 * error:
            return degree
    raise ValueError("no degree meets this error")


def time_library(program: Path, radius: int, error: float) -> list[float]:
    for scale in range(24, 58, 3):
        arguments = map(str, (radius, least_degree(radius, error), scale))
        finished = subprocess.run([program, *arguments], capture_output=True, text=True, env=ONE_THREAD, check=False)
        if finished.returncode == 0 and float(finished.stdout.split()[2]) <= error:
            return list(map(float, finished.stdout.split()))
    raise ValueError(f"no scale meets this error: {finished.stderr}")


def main(folder: Path) -> None:
    rows = []
    for name in ("lattigo", "openfhe"):
        build(name, folder / name)
        for radius, error in CASES:
            source = folder / "sigmoid.t2"
            source.write_text(
                f"input EncDouble x[2048] in -{radius}..{radius}; int main(void) {{ print(sigmoid(x)); return 0; }}"
            )
            x = np.linspace(-radius, radius, 2048).tolist()
            proven = Request(source, name, tolerance=error, inputs={"x": x})
            ring, seconds, _ = time_library(folder / name, radius, error)
            row = [name, radius, error, ring, seconds]
            for request in (proven, replace(proven, samples={"x": [x]})):
                record = run(request, Execution(1, 6, 5)).record
                row += [record.params.ring_degree, record.seconds["eval"] if record.status == "ok" else record.status]
            rows.append(row)
    print(
        tabulate(rows, ("library", "radius", "error", "its ring", "its time", "ring", "proven", "ring", "from samples"))
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

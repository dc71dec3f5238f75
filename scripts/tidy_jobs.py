"""Lists, for xargs -0, each unit of our C++ after the build folder that knows how to compile it, the largest first."""

import json
import sys
from pathlib import Path

from t2.base.errors import BackendUnavailableError
from t2.toolchain.build import ensure_built, workshop
from t2.toolchain.catalogue import libraries

COMPILER = Path("build/compiler")


def units_of(build: Path) -> list[Path]:
    """A unit may include all the files of a folder, whose headers are then read only once."""
    return [Path(entry["file"]) for entry in json.loads((build / "compile_commands.json").read_bytes())]


jobs = [(COMPILER, unit) for unit in units_of(COMPILER) if unit.parent.name != "generated"]
for backend in libraries():
    if backend.toolchain != "cmake":
        continue
    try:
        ensure_built(backend)
    except BackendUnavailableError as error:
        print(f"lint: skipping {backend.title}: {error.reason}", file=sys.stderr)
        continue
    work = workshop(backend) / "work"
    # The shared runner is checked with the compiler, and the library's own sources are not ours.
    ours = (unit for unit in units_of(work) if unit.is_relative_to(work.parent) and "runner" not in unit.name)
    jobs += [(work, unit) for unit in ours if unit.suffix != ".c"]

for build, unit in sorted(jobs, key=lambda job: -job[1].stat().st_size):
    print(build, unit, sep="\0", end="\0")

"""Lists, for xargs -0, each C++ source file after the build folder that knows how to compile it."""

import sys
from pathlib import Path

from t2.base.errors import BackendUnavailableError
from t2.toolchain.build import ensure_built, workshop
from t2.toolchain.catalogue import libraries

for folder in ("compiler", "backends/runner", "backends/plain"):
    for source in sorted(Path(folder).rglob("*.cpp")):
        print("build/compiler", source, sep="\0", end="\0")

for backend in libraries():
    if backend.toolchain != "cmake":
        continue
    try:
        ensure_built(backend)
    except BackendUnavailableError as error:
        print(f"lint: skipping {backend.title}: {error.reason}", file=sys.stderr)
        continue
    for source in sorted(backend.folder.glob("*.cpp")):
        print(workshop(backend) / "work", source, sep="\0", end="\0")

"""Tells whether the library behind a backend is older than its backend.toml advises."""

import re
import tempfile
from pathlib import Path

from t2.compiling.request import Request
from t2.runtime.run import run
from t2.runtime.runner import Execution
from t2.toolchain.build import runner_path
from t2.toolchain.catalogue import Backend
from t2.toolchain.installed import find_installed

_PROBE_PROGRAM = "int main(void) { EncInt x = 1; print(x); return 0; }"


def _version_in(text: str) -> str | None:
    return found[0] if (found := re.search(r"[0-9]+(\.[0-9]+)+", text)) else None


def _built_version(backend: Backend, scratch: Path) -> str | None:
    """Asks the runner for its library's version, since another may have been installed after it was built."""
    (scratch / "probe.t2").write_text(_PROBE_PROGRAM)
    return _version_in(run(Request(scratch / "probe.t2", backend.name), Execution()).record.library)


def _version_in_use(backend: Backend) -> tuple[str | None, str]:
    """Returns the library's version, and a phrase that says where that copy comes from."""
    with tempfile.TemporaryDirectory(prefix="t2-") as scratch:
        if runner_path(backend).exists():
            return _built_version(backend, Path(scratch)), "is built with"
        if backend.cmake_package and (installed := find_installed(backend)):
            return _version_in(installed.version), "will be built with the installed"
    return backend.pinned_version, "will be built with the pinned"


def _numbers(version: str) -> list[int]:
    return list(map(int, version.split(".")))


def warning_about(backend: Backend) -> str | None:
    if (advisory := backend.advisory) is None:
        return None
    version, origin = _version_in_use(backend)
    if version and _numbers(version) >= _numbers(advisory.least_version):
        return None
    release = f"{version}, which is" if version else "of an unknown version, which may be"
    return (
        f"{backend.name} {origin} {backend.title} {release} older than {advisory.least_version}. {advisory.reason} "
        f"Install {backend.title} {advisory.least_version} or later, and run `t2 setup {backend.name} --rebuild`."
    )

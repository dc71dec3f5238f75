"""`t2 doctor` says when a library is older than its backend.toml advises."""

from dataclasses import replace

import pytest

from support import execute, program, t2_here
from t2.runtime.advisories import warning_about
from t2.toolchain.catalogue import Advisory, all_backends

SEAL = all_backends()["seal"]


@pytest.mark.parametrize(("version", "is_old"), [("4.3.9", True), ("4.4.0", False), ("4.10.1", False)])
def test_an_installed_seal_is_judged_by_its_version(tmp_path, monkeypatch, version, is_old):
    (tmp_path / "SEALConfig.cmake").write_text(f"set(SEAL_VERSION {version})\n")
    monkeypatch.setenv("CMAKE_PREFIX_PATH", str(tmp_path))
    monkeypatch.setenv("T2_CACHE", str(tmp_path))
    if is_old:
        assert f"the installed SEAL {version}, which is older than 4.4" in warning_about(SEAL)
    else:
        assert warning_about(SEAL) is None


def test_doctor_says_why_the_pinned_seal_matters(tmp_path, monkeypatch):
    monkeypatch.setenv("T2_CACHE", str(tmp_path))
    monkeypatch.setattr("t2.cli.setup_commands.libraries", lambda: [replace(SEAL, cmake_package="NotInstalled")])
    monkeypatch.setattr("t2.cli.setup_commands._condition", lambda _: "")
    printed = t2_here("doctor").stdout
    assert "the pinned SEAL 4.1.2, which is older than 4.4" in printed
    assert "strangers' files" in printed


def test_a_built_runner_is_asked_for_its_version():
    library = execute(program("EncInt x = 1; print(x);"), "seal")["library"]
    assert f"is built with {library}, which" in warning_about(replace(SEAL, advisory=Advisory("99.0", "")))
    assert warning_about(replace(SEAL, advisory=Advisory("4.0", ""))) is None

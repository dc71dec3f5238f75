"""Backends are built on first use."""

import hashlib
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from support import DISTANCE, require, t2, t2_here
from t2.base.errors import T2Error
from t2.base.progress import say
from t2.toolchain.build import BUILD_VARIABLES, runner_path
from t2.toolchain.catalogue import Package, libraries
from t2.toolchain.downloads import unpacked


def test_two_commands_that_start_at_once_share_one_build(tmp_path):
    require("lattigo")
    flags = [*DISTANCE, "--backend", "lattigo"]
    environment = os.environ | {"T2_CACHE": str(tmp_path / "my cache")}
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: t2("run", *flags, env=environment), range(2)))
    assert [finished.stdout for finished in runs] == ["dec(distance) = 298\n"] * 2
    assert sum("building the Lattigo backend" in finished.stderr for finished in runs) == 1


def runners(monkeypatch, **settings):
    with monkeypatch.context() as patched:
        for name, value in settings.items():
            patched.setenv(name, str(value))
        return {backend.name: runner_path(backend) for backend in libraries()}


@pytest.mark.parametrize(
    ("package", "settings", "rebuilt"),
    [
        (None, {}, set()),
        ("helib", {}, {"helib"}),
        ("SEAL", {}, {"seal"}),
        (None, {"CXX": "c++"}, {"helib", "openfhe", "seal"}),
        (None, {"RUSTFLAGS": "-g"}, {"tfhe"}),
        (None, {"GOAMD64": "v2"}, {"lattigo"}),
    ],
)
def test_a_setting_rebuilds_only_what_it_changes(tmp_path, monkeypatch, package, settings, rebuilt):
    monkeypatch.setenv("T2_CACHE", str(tmp_path))
    for name in ("CMAKE_PREFIX_PATH", *BUILD_VARIABLES):
        monkeypatch.delenv(name, raising=False)
    prefix = tmp_path / "my prefix"
    (prefix / "share" / "cmake" / str(package)).mkdir(parents=True)
    (prefix / "share" / "cmake" / str(package) / f"{package}Config.cmake").touch()
    before, after = runners(monkeypatch), runners(monkeypatch, CMAKE_PREFIX_PATH=prefix, **settings)
    assert {name for name in before if before[name] != after[name]} == rebuilt


def test_a_first_run_shows_each_library_s_table_before_it_builds_the_next(tmp_path, monkeypatch):
    for name in ("lattigo", "seal", "openfhe"):
        require(name)
    built = ["openfhe"]

    def build(wanted):
        for backend in {backend.name: backend for backend, _ in wanted if backend.name not in built}.values():
            built.append(backend.name)
            say(f"building {backend.name}")
        return {}

    monkeypatch.setattr("t2.bench.matrix.build_available", build)
    monkeypatch.setattr("t2.toolchain.build._has_runner", lambda backend: backend.name in built)
    backends = [f"--backend={name}" for name in ("seal", "openfhe", "lattigo")]
    finished = t2_here("bench", "--benchmark=chi_squared", "--scheme=bgv", *backends, "--out", tmp_path)
    assert "the builds take about: Lattigo 45 s, SEAL 75 s" in finished.stderr
    events = re.findall(r"^building \w+|\w+(?= +ok )", finished.stderr, re.M)
    assert events == ["openfhe", "building lattigo", "lattigo", "building seal"]
    assert re.findall(r"\w+(?= +ok )", finished.stdout) == ["seal", "openfhe", "lattigo"]


@pytest.fixture
def source_package(tmp_path, monkeypatch):
    """A package whose build would fail, in a folder that is all that pip may use."""
    (tmp_path / "lib-1.0").mkdir()
    (tmp_path / "lib-1.0" / "setup.py").write_text("raise SystemExit('the build was run')")
    archive = Path(shutil.make_archive(tmp_path / "index" / "lib-1.0", "gztar", tmp_path, "lib-1.0"))
    for name, value in {"T2_CACHE": tmp_path, "PIP_FIND_LINKS": archive.parent, "PIP_NO_INDEX": 1}.items():
        monkeypatch.setenv(name, str(value))
    return Package("lib==1.0", hashlib.sha256(archive.read_bytes()).hexdigest(), source=True)


def test_a_source_package_is_unpacked_without_running_its_build(source_package):
    assert (unpacked("lib", [source_package]) / "lib-1.0" / "setup.py").exists()


@pytest.mark.parametrize("change", [{"sha256": "0" * 64}, {"requirement": "lib==2.0"}])
def test_a_source_package_must_be_the_pinned_one(source_package, tmp_path, change):
    with pytest.raises(T2Error, match=r"downloading lib==\S+ failed"):
        unpacked("lib", [replace(source_package, **change)])
    assert not [path for path in tmp_path.glob("packages-*") if path.is_dir()]

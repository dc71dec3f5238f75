"""The manual's examples are run, and its links lead somewhere. Commands that need a GPU or run `make` are parsed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, program, require, t2, values
from t2.base.machine import cores, installed_program
from t2.bench.matrix import Selection
from t2.bench.presets import PRESETS
from t2.cli.parser import parse

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ARCHITECTURE = ROOT / "docs" / "architecture.md"


def blocks(page):
    """Each one's language, the file that it is if any, and its text."""
    return re.findall(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", page.read_text(), re.M | re.S)


def run_session(text, folder):
    """A line that starts with $ is a command, and the lines after it are its output, in which ... is anything."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for entry in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, _, expected = entry.partition("\n")
        finished = subprocess.run(
            ["bash", "-c", command], cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert finished.returncode == 0, f"{command}\n{finished.stderr}"
        assert re.fullmatch(re.escape(expected).replace(re.escape("..."), ".*"), finished.stdout, re.S), (
            f"{command}\n{finished.stdout}"
        )


def check_commands(text):
    for line in text.splitlines():
        command, *words = shlex.split(line, comments=True)
        if command == "t2":
            parse(words)
        elif command == "make":
            subprocess.run(["make", "--dry-run", *words], cwd=ROOT, capture_output=True, check=True)
        else:
            assert command == "gpu-bundle/run.py", "a command that no test covers"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples(page, tmp_path):
    if "```console" in page.read_text():
        for backend in ("seal", "lattigo", "tfhe"):
            require(backend)
    for folder in ("t2dsl/examples", "suite/simon"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for language, file, text in blocks(page):
        if file:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(text)
            assert re.search(rf"^\$ .*{re.escape(Path(file).parts[0])}", page.read_text(), re.M), f"nothing runs {file}"
        elif language == "console":
            run_session(text, tmp_path)
        elif language == "sh" and page.name in ("README.md", "gpu.md"):
            check_commands(text)
        elif page != ARCHITECTURE or language not in ("cpp", "json"):
            assert not language, "an example that no test covers"


@pytest.mark.slow
def test_the_compiler_takes_the_example_operator_and_flag(tmp_path, monkeypatch):
    def insert(file, before, text):
        path = tmp_path / "compiler" / file
        assert path.read_text().count(before) == 1
        path.write_text(path.read_text().replace(before, text + before))

    for folder in ("compiler", "backends/runner", "backends/plain"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "CMakeLists.txt", tmp_path)
    operator, flag = (text for language, _, text in blocks(ARCHITECTURE) if language in ("cpp", "json"))
    insert("frontend/common/operators.cpp", '{"min", ', operator)
    insert("settings/flags.json", '{"name": "width"', flag + ",")
    insert("settings/options.hpp", "int precision = 0;", "int spare_bits = 0;")
    insert("settings/options.hpp", 'bind("width", width);', 'bind("spare_bits", spare_bits);')
    cmake, build = installed_program("cmake", "cmake"), tmp_path / "build"
    subprocess.run([cmake, "-S", tmp_path, "-B", build, "-DSKBUILD_SCRIPTS_DIR=bin"], check=True)
    subprocess.run([cmake, "--build", build, "--target", "t2c", "--parallel", str(cores())], check=True)

    monkeypatch.setattr("t2.compiling.t2c.installed_program", lambda *_: build / "t2c")
    source = program("print(avg(x, 4)); print(avg(20, 31));", "input EncUint<8> x;")
    assert values(source, backend="tfhe", inputs={"x": 9}) == [6, 25]
    command = [build / "t2c", "--capabilities", ROOT / "backends/plain/capabilities.json", "--spare-bits", "61"]
    refusal = subprocess.run(command, capture_output=True, text=True, check=False)
    assert re.search(r"--spare-bits.*60", refusal.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_presets_have_as_many_cells_as_stated():
    stated = re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", (ROOT / "docs" / "benchmarks.md").read_text(), re.M)
    assert dict(stated) == {name: f"{len(Selection(name).cells()):,}" for name in PRESETS}


def test_the_stated_ratios_are_those_of_the_records():
    printed = t2(ROOT / "scripts" / "ratios.py", command="python")
    assert printed.returncode == 0, printed.stderr
    stated = (ROOT / "docs" / "results.md").read_text()
    assert "|" in printed.stdout
    assert [line for line in printed.stdout.splitlines() if line not in stated] == []

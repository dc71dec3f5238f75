"""`t2 compile`: each project builds and runs without `t2`, and prints what `t2 run` prints."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import require, t2

BRIDGED = "--encoding bridged -w 12"
SOURCE = """const int STEPS = 1;
input EncInt v[2] in 0..3;
input int k;
int main(void) {
  EncInt mask = {1, 0, 2}, sum;
  tstart();
  EncInt y = v[0] * v[1] - k * v[0] * mask + 1;  // ends in a backslash \\
  rotate_left(y, 1);
  for (int i = 0; i < STEPS; i++) sum += v[0];
  tstop();
  print_batched(y - v[1], 3);
  print(sum);
  print(mask);
  print(k);
  return 0;
}"""


def make_run(project, *arguments):
    path = os.pathsep.join(
        folder for folder in os.environ["PATH"].split(os.pathsep) if Path(folder) != Path(sys.executable).parent
    )
    environment = os.environ | {"PATH": path}
    return subprocess.run(
        ["make", "-s", "-C", project, "run", *arguments], capture_output=True, text=True, env=environment, check=False
    )


@pytest.mark.parametrize(
    ("backend", "variants"),
    [
        ("seal", ["-O0 -D STEPS=600", "--encoding fp --digits 2", "-w 3 --scheme bgv --printbin", BRIDGED]),
        (
            "lattigo",
            [
                "-O0 -D STEPS=600",
                "--encoding radix -w 7 --insecure",
                "--encoding fp --digits 2",
                "-w 3 --scheme bgv --printbin",
                BRIDGED,
            ],
        ),
        pytest.param("lattigo", ["--scheme bgv"], id="lattigo-one"),
        ("openfhe", ["--scheme bgv"]),
        ("helib", ["--encoding fp --digits 2"]),
        ("tfhe", ["-O0 -w 3", "-w 5 --encoding lut", "-w 5 --encoding radix"]),
    ],
)
@pytest.mark.sweep(sample="lattigo-one")
def test_project_agrees_with_run(tmp_path, backend, variants):
    require(backend)
    program, project = tmp_path / "my $program.t2", tmp_path / "project"
    program.write_text(SOURCE)
    for name, text in {"first": "[1, 2]", "second": "[3, 1]", "bad": "[3, 4]"}.items():
        (tmp_path / f"{name}.json").write_text(f'{{"v": {text}, "k": 2}}')

    def untimed(finished):
        assert finished.returncode == 0, finished.stderr
        return re.sub(r"\d+ms", "", finished.stdout)

    for variant in variants:
        flags = [program, "--backend", backend, "--lanes", "4", *variant.split(), "--input"]
        assert t2("compile", *flags, tmp_path / "first.json", "-o", project).returncode == 0
        built = make_run(project)
        assert "Compiling tfhe" not in built.stderr
        assert untimed(built) == untimed(t2("run", *flags, tmp_path / "first.json"))
        code = [path.read_text() for path in project.rglob("part*") if "build" not in path.parts]
        assert len(code) == (2 if "600" in variant else 1)
        assert any("my $program.t2:7: EncInt y" in text for text in code)
    second = make_run(project, f"INPUT={tmp_path / 'second.json'}")
    assert untimed(second) == untimed(t2("run", *flags, tmp_path / "second.json"))
    assert "input v[1] is outside its range" in make_run(project, f"INPUT={tmp_path / 'bad.json'}").stderr


def test_another_folder_is_not_overwritten(tmp_path):
    (tmp_path / "Makefile").write_text("mine")
    (tmp_path / "p.t2").write_text("int main(void) { return 0; }")
    finished = t2("compile", tmp_path / "p.t2", "--backend", "lattigo", "-o", tmp_path)
    assert finished.returncode == 1
    assert (tmp_path / "Makefile").read_text() == "mine"


@pytest.mark.parametrize("backend", ["seal", "openfhe", "helib"])
def test_a_project_in_cpp_has_every_file_that_it_includes(tmp_path, backend):
    """Building these takes minutes, so the quick tests check this much."""
    require(backend)
    project = tmp_path / "project"
    (tmp_path / "p.t2").write_text("input EncInt x in 0..3; int main(void) { print(x * x); return 0; }")
    assert t2("compile", tmp_path / "p.t2", "--backend", backend, "-o", project).returncode == 0
    text = "".join(path.read_text() for path in project.glob("*/*.[ch]pp"))
    included = set(re.findall(rf'#include "((?:runner|{backend})/\w+\.hpp)"', text))
    assert "runner/adapter.hpp" in included
    assert [name for name in included if not (project / name).exists()] == []

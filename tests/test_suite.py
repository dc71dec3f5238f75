"""The benchmarks, the matrix and the figure."""

import json
import runpy
from dataclasses import replace

import numpy as np
import pytest

from support import ROOT, compiled, require, t2
from t2.bench import run_cell
from t2.benchmarks import Cell, benchmark_names, cells
from t2.catalogue import all_backends, libraries
from t2.runner import Execution
from t2_plots.records import load_records

SMOKE = [cell for name in benchmark_names() for cell in cells(name, "smoke", libraries(), [2])]
IN_THE_CLEAR = [cell for name in benchmark_names() for cell in cells(name, "quick", [all_backends()["plain"]], [0, 2])]


@pytest.mark.parametrize("cell", SMOKE + IN_THE_CLEAR, ids=str)
def test_cell_matches_its_numpy_reference(cell):
    require(cell.backend.name)
    record = run_cell(cell, Execution(threads=2))
    assert record["status"] == "ok", record["reason"]


@pytest.mark.parametrize("cell", [cell for cell in SMOKE if cell.scheme == "cggi"], ids=str)
def test_smoke_cells_are_small(cell):
    request, _ = cell.prepare()
    options = {"width": request.width, "lanes": request.lanes, "defines": request.defines, "scheme": "cggi"}
    assert 0 < compiled(request.program.read_text(), cell.backend.name, **options)["circuit"]["bootstrap"] <= 300


def test_crc8_reference_gives_the_catalogued_check_value():
    reference = runpy.run_path(ROOT / "suite" / "crc8" / "reference.py")
    assert reference["outputs"](np.array(list(b"123456789"))) == 0xF4


def test_a_program_that_differs_from_its_reference_is_wrong(monkeypatch):
    cell = replace(SMOKE[0], backend=all_backends()["plain"])
    request, expected = cell.prepare()
    monkeypatch.setattr(Cell, "prepare", lambda _: (request, [expected[0] + 1, *expected[1:]]))
    assert run_cell(cell, Execution())["status"] == "wrong"


def test_bench_then_plot(tmp_path):
    require("seal")
    finished = t2("bench", "--benchmark", "chi_squared", "--backend", "seal", "--out", tmp_path)
    assert finished.returncode == 0
    assert finished.stdout.count(" ok ") == 3
    records = [json.loads(line) for line in (tmp_path / "smoke.jsonl").read_text().splitlines()]
    assert [record["params"]["threads"] for record in records] == [1, 1, 1]

    elsewhere = records[0] | {"machine": {"processor": "another"}, "date": "2000-01-01"}
    insecure = records[0] | {"params": records[0]["params"] | {"insecure": True}, "date": "2999-01-01"}
    (tmp_path / "other.jsonl").write_text(f"{json.dumps(elsewhere)}\n{json.dumps(insecure)}\n")
    assert load_records(tmp_path) == records
    assert t2("plot", "--results", tmp_path, "--out", tmp_path).returncode == 0
    assert (tmp_path / "comparison.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "comparison.pdf").read_bytes().startswith(b"%PDF")


def test_plot_says_what_is_wrong_with_its_records(tmp_path):
    assert "holds no records" in t2("plot", "--results", tmp_path).stderr
    (tmp_path / "cut.jsonl").write_text('{"format": 1, "sta')
    assert "cut.jsonl:1: this line is not a benchmark record" in t2("plot", "--results", tmp_path).stderr

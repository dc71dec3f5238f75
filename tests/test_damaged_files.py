"""What a killed command or a bad disk leaves: damaged records, and unfinished files."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from support import ROOT, program, records_in, t2_here, typed
from t2.bench.journal import open_journal
from t2.bench.matrix import Selection, run_matrix
from t2.formats.results import read_folder
from t2.runtime.runner import Execution
from t2.toolchain.catalogue import all_backends

GOOD = records_in(ROOT / "tests/released/records-1/smoke.jsonl")[:2]
DAMAGED = [
    b'{"format": 1, "sta',
    b"\0\0\xff\xfe",
    b"<<<<<<< HEAD",
    b"[1, 2]",
    b"[" * 100_000,
    json.dumps(GOOD[0] | {"date": 5}).encode(),
    json.dumps(GOOD[0] | {"seconds": {"eval": "fast"}}).encode(),
    json.dumps(GOOD[0]).replace('"keygen"', '"keygem"').encode(),
]
CELL = replace(Selection("smoke", ["chi_squared"], backends=["seal"]).cells()[0], backend=all_backends()["plain"])


@pytest.fixture
def results(tmp_path):
    first, last = (json.dumps(record).encode() for record in GOOD)
    (tmp_path / "smoke.jsonl").write_bytes(b"\n".join([first, *DAMAGED, last, b""]))
    return tmp_path / "smoke.jsonl"


def assert_each_is_reported(messages):
    reported = [number for number in range(1, 20) if f"smoke.jsonl:{number}: skipped this line" in messages]
    assert reported == list(range(2, len(DAMAGED) + 2))


def test_export_and_plot_skip_damaged_lines(results):
    exported = t2_here("export", "--results", results.parent)
    assert (exported.returncode, len(exported.stdout.splitlines())) == (0, 1 + len(GOOD))
    assert_each_is_reported(exported.stderr)
    plotted = t2_here("plot", "comparison", "--results", results.parent, "--out", results.parent)
    assert (plotted.returncode, results.with_name("comparison.png").exists()) == (0, True)
    assert_each_is_reported(plotted.stderr)


@pytest.mark.parametrize(
    ("ending", "kept"), [(b'{"format": 1, "d\xc3', 2), (json.dumps(GOOD[0]).encode(), 3)], ids=["torn", "whole"]
)
def test_bench_skips_them_and_adds_after_a_last_line_without_its_end(results, capsys, ending, kept):
    before = results.read_bytes()
    results.write_bytes(before + ending)
    (record,) = run_matrix([CELL], Execution(), results)
    assert_each_is_reported(capsys.readouterr().err)
    assert results.read_bytes().startswith(before)
    records = read_folder(results.parent)
    assert (len(records), record in records) == (kept + 1, True)
    assert any(ending + b"\n" in path.read_bytes() for path in results.parent.iterdir())


def test_no_committed_record_is_taken_for_damaged(capsys):
    for folder in {path.parent for path in [*ROOT.glob("results/**/*.jsonl"), *ROOT.glob("tests/*/records-*/*.jsonl")]}:
        assert read_folder(folder)
    assert capsys.readouterr().err == ""


def interrupt(results, plan, *records):
    """The name of a run that stops after saving the records."""
    try:
        with open_journal(results, plan, restart=False) as journal:
            for record in records:
                journal.save(typed(record))
            raise InterruptedError
    except InterruptedError:
        return journal.run


def test_an_interrupted_run_leaves_a_file_only_while_it_can_be_resumed(tmp_path):
    results = tmp_path / "smoke.jsonl"
    first = interrupt(results, "first", GOOD[0])
    interrupt(results, "one without records")
    with open_journal(results, "another", restart=False) as journal:
        assert journal.run != first
    with open_journal(results, "first", restart=False) as journal:
        assert journal.run == first
    assert list(tmp_path.iterdir()) == [results]


def test_the_markers_of_an_earlier_release_are_removed_and_still_resume(tmp_path):
    results = tmp_path / "smoke.jsonl"
    results.write_text(json.dumps(GOOD[0] | {"run": "0123456789ab"}) + "\n")
    # The digest is that of the plan "first".
    (tmp_path / ".smoke-ee5ee4123577.unfinished").write_text("0123456789ab")
    (tmp_path / ".smoke-000000000000.unfinished").write_text("")
    (other := tmp_path / ".smoke-two-000000000000.unfinished").write_text("")
    with open_journal(results, "first", restart=False) as journal:
        assert journal.run == "0123456789ab"
    assert set(tmp_path.iterdir()) == {results, other}


WRITER = """
from pathlib import Path
from t2.base.drafts import drafting
with drafting(Path("keys/secret/key")) as draft:
    print(draft, flush=True)
    input()
"""


def test_a_draft_is_removed_once_its_writer_is_dead_and_not_before(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.t2").write_text(program("EncInt x = 1; print(x);"))
    t2_here("compile", "p.t2", "--backend", "plain", "-o", "circuit")
    Path("keys/secret").mkdir(parents=True)
    (own := Path("keys/secret/.t2-notes.unfinished")).touch()
    with subprocess.Popen([sys.executable, "-c", WRITER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        draft = Path(writer.stdout.readline().decode().strip())
        assert t2_here("keygen", "circuit", "--keys", "keys").returncode == 0
        assert draft.is_file()
        writer.kill()
        writer.wait()
    assert draft.is_file()
    assert t2_here("keygen", "circuit", "--keys", "keys", "--force").returncode == 0
    assert list(Path().rglob("*.unfinished")) == [own]

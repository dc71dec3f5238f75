"""The rules that keep the code in order: layers, one table of flags, and typed records that lose nothing."""

import json
import re
import shlex
import subprocess
from dataclasses import fields

import msgspec
import pytest

from support import BUILD, ROOT, program, records_in, t2
from t2.compiling.flags import FLAGS
from t2.compiling.request import Request
from t2.compiling.t2c import compile_program
from t2.formats.report import Record


@pytest.mark.parametrize(
    ("library", "header", "builds"),
    [
        ("t2_units_bridge", "units/bits/gates.hpp", True),
        ("t2_units_bridge", "support/number.hpp", True),
        ("t2_units_bits", "units/bridge/bridged.hpp", False),
        ("t2_plan", "ir/word/graph.hpp", False),
        ("t2_ring", "cggi/cggi.hpp", False),
    ],
)
def test_a_library_can_include_only_those_that_it_uses(tmp_path, library, header, builds):
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    compiler, *words = shlex.split(next(entry["command"] for entry in commands if f"/{library}.dir/" in entry["file"]))
    (tmp_path / "probe.cpp").write_text(f'#include "compiler/{header}"\n')
    command = [compiler, *words[: words.index("-o")], "-E", tmp_path / "probe.cpp"]
    finished = subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)
    assert (finished.returncode == 0, f"{header}: No such file" in finished.stderr) == (builds, not builds)


def test_every_flag_of_the_table_reaches_both_programs_and_the_manual():
    assert FLAGS.keys() <= {field.name for field in fields(Request)}
    manual = (ROOT / "docs" / "commands.md").read_text()
    for text in (t2("--help", command="t2c").stdout, t2("run", "--help").stdout, manual):
        assert [flag.flag for flag in FLAGS.values() if not re.search(rf"[ `]{flag.flag}[ `0]", text)] == []


@pytest.mark.parametrize("flag", [flag for flag in FLAGS.values() if flag.range or flag.choices], ids=lambda f: f.name)
def test_both_programs_refuse_a_value_that_the_table_does_not_allow(flag, tmp_path):
    wrong = flag.range[0] - 1 if flag.range else 7
    for command, words in (("t2", ["explain"]), ("t2c", ["--capabilities", __file__, "-o", tmp_path])):
        finished = t2(*words, "p.t2", flag.flag, wrong, command=command)
        assert (finished.returncode, f"{flag.flag}: " in finished.stderr) == (2, True)


@pytest.mark.parametrize(
    "options",
    [
        {"backend": "seal"},
        {"backend": "seal", "encoding": "fp", "lanes": 4},
        {"backend": "seal", "encoding": "bridged"},
        {"backend": "lattigo", "encoding": "fp", "bootstrap": True},
        {"backend": "lattigo", "encoding": "radix"},
        {"backend": "helib", "encoding": "bin", "bootstrap": True},
        {"backend": "tfhe", "encoding": "radix"},
    ],
    ids=str,
)
def test_typed_records_hold_all_that_the_compiler_writes(tmp_path, options):
    (tmp_path / "p.t2").write_text(program("print(a * b + 1);", "input EncInt a in 0..1, b in 0..1;"))
    client = compile_program(Request(tmp_path / "p.t2", **options), tmp_path).client
    written = json.loads((tmp_path / "client.json").read_text())
    assert msgspec.to_builtins(client.params) == written["params"]
    assert msgspec.to_builtins(client.circuit) == written["circuit"] | {
        "predicted_seconds": client.circuit.predicted_seconds
    }


def test_stored_records_lose_nothing_when_they_are_read():
    paths = [*ROOT.glob("results/**/*.jsonl"), *ROOT.glob("tests/released/records-*/*.jsonl")]
    stored = [record for path in paths for record in records_in(path)]
    assert len(stored) > 1000
    for record in stored:
        again = msgspec.convert(record, Record).as_json()
        again["circuit"] = {name: value for name, value in again["circuit"].items() if name in record["circuit"]}
        assert json.loads(json.dumps(again)) == record

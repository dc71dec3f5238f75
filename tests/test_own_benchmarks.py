"""A user's own work: `t2 bench --suite`, the records of `t2 compare`, and `t2 diff`."""

import csv
import io
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from support import ROOT, records_in, require, t2, t2_here
from t2.bench.matrix import Selection, run_cell
from t2.runtime.runner import Execution
from t2.toolchain.catalogue import all_backends

PROGRAM = """const int N = 1;
input EncInt v[N] in 0..9;
int main(void) { EncInt sum; for (int i = 0; i < N; i++) sum += v[i] * v[i] * v[i]; print(sum); return 0; }
"""
REFERENCE = """def inputs(random, constants):
    return {'v': random.integers(0, 10, constants['N'])}

def outputs(v):
    return (v**3).sum()
"""
MANIFEST = """title = "Cubes"
size = "n = {N}"

[[case]]
presets = [
  "smoke",
]
encodings = ["fp"]
constants = { N = [2, 3, 5] }

[[case]]
presets = ["full"]
encodings = ["int"]
constants = { N = 8 }
"""
RELEASED = records_in(ROOT / "tests" / "released" / "records-1" / "smoke.jsonl")


@pytest.fixture
def cubes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "mine" / "cubes"
    folder.mkdir(parents=True)
    for name, text in {"cubes.t2": PROGRAM, "reference.py": REFERENCE, "manifest.toml": MANIFEST}.items():
        (folder / name).write_text(text)
    return folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def in_the_clear(folder):
    cell = Selection("smoke", backends=["seal"], suite=folder).cells()[0]
    return run_cell(replace(cell, backend=all_backends()["plain"]), Execution())


def table_in(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text())))


def save(path, records):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def test_a_benchmark_in_any_folder_is_run_drawn_and_reported(cubes):
    require("seal")
    assert t2_here("bench", "--suite", "mine", "--backend", "seal").returncode == 0
    records = records_in(Path("results/smoke.jsonl"))
    assert [(each["benchmark"]["size"], each["status"]) for each in records] == [(f"n = {n}", "ok") for n in (2, 3, 5)]
    assert t2_here("plot").returncode == 0
    curve = [row for row in table_in("figures/cubes.csv") if row["panel"] == "Reals (fp)"]
    assert [(row["group"], float(row["seconds"])) for row in curve] == [
        (str(record["benchmark"]["constants"]["N"]), record["seconds"]["eval"]) for record in records
    ]
    assert "<td>Cubes</td>" in Path("figures/report.html").read_text()


def test_defaults_and_the_benchmark_s_own_folder(cubes):
    (cubes / "manifest.toml").write_bytes(
        b'\xef\xbb\xbftitle = "Cubes"\r\n[[case]]\r\nencodings = ["fp"]\r\nconstants = { N = [2, 30] }\r\n'
    )
    listed = t2("bench", "--suite", ".", "--backend", "seal", "--preset", "quick", "--list", cwd=cubes).stdout
    assert listed.splitlines() == [f"cubes (N = {n}) seal fp ckks -O2" for n in (2, 30)]


def test_a_selection_that_finds_nothing_says_what_would(cubes):
    assert "give --preset smoke or full" in t2_here("bench", "--suite", "mine", "--preset", "quick").stderr
    assert "there is no folder" in t2_here("bench", "--suite", "yours").stderr
    assert "has a manifest.toml" in t2_here("bench", "--suite", ".").stderr
    unknown = t2("bench", "--suite", "mine", "--benchmark", "aes")
    assert (unknown.returncode, "choose from cubes" in unknown.stderr) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ('title = "Cubes"', "", 1, "'title' is missing"),
        ('encodings = ["int"]', 'encoding = ["int"]', 13, "a case has no 'encoding'; did you mean 'encodings'?"),
        ('encodings = ["int"]', "", 11, "'encodings' is missing"),
        ('"smoke"', '"smok"', 5, "no preset named 'smok'"),
        ('["fp"]', '"fp"', 8, "`encodings` must be a list"),
        ('["fp"]', '["float"]', 8, "no encoding named 'float'"),
        ("constants =", "width = [8]\nconstants =", 10, "differ in length"),
        ("[2, 3, 5]", "[]", 9, "`constants` must be"),
        ("{ N = 8 }", '{ N = 8 }\nwidth = "W"', 15, "no constant named 'W'"),
        ("{ N = 8 }", "{ N = 8 }\nwidth = 0", 15, "`width` must be"),
        ("{ N = 8 }", '{ N = 8 }\nadder = "fast"', 15, "no adder named 'fast'"),
        ("{ N = 8 }", "{ N = 8 }\nvariants = [[{ lable = 1 }]]", 15, "did you mean 'label'?"),
        ('["fp"]', '["fp"]\nprogram = "squares"', 9, "squares.t2, which is missing"),
        ('["fp"]', '["fp"]\npackage = "no-such-package"', 9, "is not installed"),
        ("[[case]]", "[[case]", 4, "line 4"),
        ('"Cubes"', "\N{LEFT DOUBLE QUOTATION MARK}Cubes\N{RIGHT DOUBLE QUOTATION MARK}", 1, "Invalid value"),
        ("{N}", "{}", 2, "index 0"),
        ("{N}", "{N.rows}", 2, "'rows'"),
        ("{N}", "{M}", 2, "no constant named 'M'"),
        ("n = {N}", "small", 2, "two different cells have the size 'small'"),
    ],
)
def test_a_mistake_in_a_manifest_is_reported_at_its_line(cubes, old, new, line, message):
    edit(cubes / "manifest.toml", old, new)
    finished = t2_here("bench", "--suite", "mine", "--list")
    assert finished.returncode == 1
    assert f"{cubes / 'manifest.toml'}:{line}: " in finished.stderr
    assert message in finished.stderr


def test_a_note_at_the_top_of_a_manifest_is_only_a_warning(cubes):
    edit(cubes / "manifest.toml", "size =", 'author = "me"\nsize =')
    finished = t2_here("bench", "--suite", "mine", "--list")
    assert (finished.returncode, "manifest.toml:2: ignored" in finished.stderr) == (0, True)


@pytest.mark.parametrize(
    ("old", "new", "place", "message"),
    [
        ("constants['N']", "constants['M']", "reference.py:2", "KeyError: 'M'"),
        ("(v**3).sum()", "(v**3.sum()", "reference.py:5", "SyntaxError"),
        ("(v**3).sum()", "v.reshape(7, 7)", "reference.py:5", "cannot reshape"),
        ("(v**3).sum()", "exit(3)", "reference.py:5", "SystemExit"),
        ("return (v**3)", "(v**3)", "reference.py:4", "not NoneType"),
        ("outputs(v)", "outputs(w)", "reference.py:4", "unexpected keyword argument 'v'"),
        ("def outputs", "def output", "reference.py:1", "no function `outputs`"),
        ("{'v': random.integers(0, 10, constants['N'])}", "[1, 2]", "reference.py:1", "must return a dict"),
        ("(0, 10,", "(10, 20,", "reference.py:1", "0..9"),
        ("constants['N']", "7", "reference.py:1", "7"),
        ("(v**3).sum()", "(v**3).sum() + 1", "reference.py:4", "value 1 is"),
        ("(v**3).sum()", "float('nan')", "reference.py:4", "not nan"),
        ("(v**3).sum()", "v**3", "reference.py:4", "1 values, not 2"),
    ],
)
def test_a_mistake_in_a_reference_is_reported_at_its_line(cubes, old, new, place, message):
    edit(cubes / "reference.py", old, new)
    record = in_the_clear(cubes)
    assert record.status in ("error", "wrong")
    assert re.search(rf"{re.escape(str(cubes / place))}\b", record.reason), record.reason
    assert message in record.reason


def test_a_constant_that_the_program_lacks_is_reported_at_its_case(cubes):
    edit(cubes / "manifest.toml", "{ N = [2, 3, 5] }", "{ N = [2, 3, 5], ROWS = 1 }")
    reason = in_the_clear(cubes).reason
    assert "ROWS" in reason
    assert "manifest.toml:4" in reason


def test_a_reference_may_change_its_arguments_and_return_several_shapes(cubes):
    edit(cubes / "cubes.t2", "print(sum);", "print(sum); print(v);")
    edit(cubes / "reference.py", "return (v**3).sum()", "given = v.copy()\n    v **= 3\n    return v.sum(), given")
    record = in_the_clear(cubes)
    assert record.status == "ok", record.reason


def test_compared_programs_are_drawn_and_exported(cubes):
    require("seal")
    for size in (2, 4):
        Path("v.json").write_text(json.dumps({"v": [3] * size}))
        flags = ["-D", f"N={size}", "--input", "v.json", "--backend", "seal", "--encoding", "int", "--scheme", "bfv"]
        assert t2_here("compare", cubes / "cubes.t2", *flags, "--report", f"{size}.jsonl").returncode == 0
    assert t2_here("plot", "cubes.t2", "--results", ".").returncode == 0
    drawn = {row["group"]: row["seconds"] for row in table_in("figures/cubes.csv") if row["panel"] == "Integers (int)"}
    assert drawn == {f"N = {size}": repr(records_in(Path(f"{size}.jsonl"))[0]["seconds"]["eval"]) for size in (2, 4)}
    assert "cubes,N = 4," in t2_here("export", "--results", "4.jsonl").stdout


def test_the_first_release_s_compared_records_take_their_file_s_name(tmp_path):
    unnamed = {key: value for key, value in RELEASED[0].items() if key != "benchmark"}
    batched = unnamed | {
        "seconds": unnamed["seconds"] | {"eval": 8},
        "circuit": unnamed["circuit"] | {"instances": 8_000_000},
    }
    save(tmp_path / "crc32.jsonl", [unnamed, batched])
    finished = t2_here("plot", "crc32", "3.5", "--results", tmp_path, "--out", tmp_path)
    assert "no record belongs to figure-3.5" in finished.stderr
    latency, each_set, *_ = table_in(tmp_path / "crc32.csv")
    assert (float(latency["seconds"]), float(each_set["seconds a set"])) == (unnamed["seconds"]["eval"], 1e-6)


def test_a_benchmark_s_name_neither_leaves_the_folder_nor_replaces_the_user_s_data(tmp_path):
    record = RELEASED[0]
    save(
        tmp_path / "r.jsonl",
        [record | {"benchmark": record["benchmark"] | {"name": name}} for name in ("../up", "pay")],
    )
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "pay.csv").write_text("salary\n100\n")
    for _ in range(2):
        finished = t2_here("plot", "../up", "pay", "--results", tmp_path / "r.jsonl", "--out", tmp_path / "out")
        assert (finished.returncode, finished.stderr.count("warning: kept")) == (0, 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "r.jsonl"]
    assert (tmp_path / "out" / "pay.csv").read_text() == "salary\n100\n"


def test_export_reads_subfolders_but_not_their_circuits(tmp_path):
    save(tmp_path / "own.jsonl", RELEASED[:1])
    save(tmp_path / "later" / "more.jsonl", RELEASED[1:])
    save(tmp_path / "circuit" / "server.jsonl", [{"format": 2}])
    finished = t2_here("export", "--results", tmp_path)
    assert [row["folder"] for row in csv.DictReader(io.StringIO(finished.stdout))] == ["", "later", "later"]
    assert finished.stderr == ""


def test_diff_calls_a_change_only_what_the_samples_show(tmp_path):
    def cell(size, *samples, **changes):
        record = RELEASED[0]
        timed = {"samples": samples, "seconds": record["seconds"] | {"eval": samples[len(samples) // 2]}}
        return record | timed | {"benchmark": record["benchmark"] | {"size": size}} | changes

    steady = (0.99, 1, 1.01)
    save(tmp_path / "a" / "r.jsonl", [cell(size, *steady) for size in ("s1", "s2", "s3", "s4", "s5", "s6", "gone")])
    other = {"machine": RELEASED[0]["machine"] | {"processor": "Newer CPU"}}
    save(
        tmp_path / "b" / "r.jsonl",
        [
            cell("s1", 0.49, 0.5, 0.51, circuit=RELEASED[0]["circuit"] | {"hash": "other"}, **other),
            cell("s2", 7.9, 8, 8.1, **other),
            cell("s3", 0.2, 1.5, 3, **other),
            cell("s4", 1.03, 1.03, 1.03, **other),
            cell("s5", 2, **other),
            cell("s6", 1, status="wrong", reason="it differs", **other),
        ],
    )
    finished = t2_here("diff", tmp_path / "a", tmp_path / "b")
    rows = {match[1]: re.split(r"  +", match[2]) for match in re.finditer(r" (s\d) (.*)", finished.stdout)}
    assert rows["s1"][-6:] == ["1 s", "1%", "500 ms", "2%", "0.50", "faster; another circuit"]
    assert [rows[f"s{n}"][-1] for n in range(2, 7)] == [
        "slower",
        *["within the spread"] * 2,
        "too few samples",
        "now wrong",
    ]
    assert f" {(0.5 * 8 * 1.5 * 1.03 * 2) ** 0.2:.2f}." in finished.stdout
    assert "Only in A: 1 cell," in finished.stdout
    assert "Newer CPU" in finished.stdout.splitlines()[1]
    assert "holds no records" in t2_here("diff", tmp_path / "a", tmp_path / "c").stderr

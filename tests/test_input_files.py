"""Input files as people and their programs save them: each gives its right values, or says what to change."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from support import program, t2, t2_here
from t2.base.progress import say_once

SOURCE = program(
    "print(v); print(m); print(x * k);", "input EncDouble v[3] in -2..9.5, m[2][2] in 0..9, x in 0..9; input int k;"
)
PRINTED = "dec(v) = 1.5 -2.0 3.0\ndec(m) = 1.0 2.0 3.0 4.0\ndec(x*k) = 10.0\n"
REST = '{"m": [[1, 2], [3, 4]], "x": 5, "k": 2}'


def run_with(tmp_path, files, *arguments):
    (tmp_path / "a program.t2").write_text(SOURCE)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    flags = [part for argument in arguments or files for part in ("--input", argument)]
    return t2("run", "a program.t2", "--backend", "plain", "--digits", "1", *flags, cwd=tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {"v.json": '\ufeff{"v": [1.5, -2, 3]}', "rest.json": REST},
        {"v.json": '{"v": [1.5, "-2", " 3 "]}', "rest.json": REST},
        {"all.csv": "v,m,x,k\n1.5,1,5,2\n-2,2,,\n3,3\n,4,,\n"},
        {"all.csv": '\ufeffv;m;x;k\r\n1,5;1;"5";2,0\r\n\r\n-2;2;;\r\n3;3;;\r\n;4;;\r\n;;;\r\n'},
        {"all.csv": "Measurements\n\nv,m,x,k\n1.5,1,5,2\n-2,2\n3,3\n,4\n"},
        {"all.csv": "Readings; March, 2024\nV,M,X,K\n1.5,1,5,2.0\n-2,2\n3,3\n,4\n"},
        {"all.csv": 'v,m,x,k\n"1,5",1,5,2\n\N{MINUS SIGN}2,2\n3,3\n,4\n'},
        {"v.json": '{"v": [1.5, -2, 3], "m": [[1, 2], [3, 4]]}', "xk.csv": "Readings; 2024\nx,k\n5,2\n"},
        {"v.csv": "Readings\nv\n1.5\n-2\n3", "rest.json": REST},
        {"all.tsv": "v\tm\tx\tk\n 1.5 \t1\t5\t2\n-2\t2\n3e0\t3\n\t4"},
    ],
)
def test_forms_of_the_same_inputs(tmp_path, files):
    assert run_with(tmp_path, files).stdout == PRINTED


def test_named_grids_and_arrays(tmp_path):
    np.save(tmp_path / "v.npy", np.array([1.5, -2, 3]))
    files = {"m.csv": "1,2\n3,4\n", "x.csv": "5\n", "k.json": "2"}
    assert run_with(tmp_path, files, "v=v.npy", "m=m.csv", "x=x.csv", "k=k.json").stdout == PRINTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.json", '{"v": [1, 10, 3]}', "input v[1] is 10, outside its range -2..9.5"),
        ("v.json", '{"v": [1, 2]}', "input v has 2 values, but 3 are needed"),
        ("v.json", '{"v": [1, [2], 3]}', "input v[1] is a list"),
        ("v.json", '{"v": [1, NaN, 3]}', "input v[1] is not a number"),
        ("v.json", '{"v": [1, "0 2", 3]}', "input v[1] is not a number"),
        ("v.json", '{"v": [1, null, 3]}', "input v[1] is not a number"),
        ("v.json", '{"v": 1}', "input v must be a list of 3 values"),
        ("v.json", "{}", "input v was not supplied"),
        ("v.json", '{"V": [1, 2, 3]}', "no input named 'V'"),
        ("v.json", '{"v": [1, 2, 3], "v": [1, 2, 3]}', "input v is given more than once"),
        ("v.json", '{"v": [1, 2, 3], "x": 1}', "input x is given more than once"),
        ("v.json", '{"v": [1, 2, 3}', "line 1 column 15"),
        ("v.json", "[1, 2, 3]", "expected an object"),
        ("v.csv", "v\n1\nabc\n3\n", "line 3, input v: 'abc' is not a number"),
        ("v.csv", "v\n1 2 3\n", "put commas between the numbers"),
        ("v.csv", "v\n1\n2,5\n3\n", "line 3 has 2 cells"),
        ("v.csv", "1\n2\n3\n", "the first row must name the inputs"),
        ("v.csv", "v;\n1.250;\n2;\n3;\n", "line 2, input v: the point in 1.250 could mark decimals or thousands"),
        ("v.csv", 'v\n"1,250"\n2\n3\n', "line 2, input v: the comma in 1,250 could mark decimals or thousands"),
        ("v.csv", 'v\n"1,234.5"\n2\n3\n', "input v[0] is 1234.5, outside"),
        ("v.csv", "v;\n1.234,5;\n2;\n3;\n", "input v[0] is 1234.5, outside"),
        ("v.csv", "v,V\n1,1\n2,2\n3,3\n", "input v is given more than once"),
        ("v.json", '{"v": ' + "[" * 100_000, "nested too deeply"),
        ("v.csv", "", "the file is empty"),
        ("v.csv", "v\n1\n".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_error_names_the_input_and_the_position(tmp_path, name, content, message):
    finished = run_with(tmp_path, {name: content, "rest.json": REST})
    assert finished.returncode == 1
    assert message in finished.stderr


def test_an_integer_input_must_be_whole(tmp_path):
    finished = run_with(tmp_path, {"v.csv": "v\n1\n2\n3", "rest.json": REST.replace('"k": 2', '"k": 2.5')})
    assert "input k is 2.5, not an integer" in finished.stderr


INTEGERS, REALS = "EncInt m[3] in 0..5000", "EncDouble m[3] in 0..5000"
GRID = "EncInt m[2][3] in 0..5000"


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Prints an input `m` from a file."""
    monkeypatch.chdir(tmp_path)

    def read(declaration, text, *flags, argument="data.csv", command="run"):
        Path("p.t2").write_text(program("print(m);", f"input {declaration};"))
        if text is not None:
            Path("data.csv").write_text(text)
        say_once.cache_clear()
        return t2_here(command, "p.t2", "--backend", "plain", "--digits", "3", "--input", argument, *flags)

    return read


def printed(finished):
    assert finished.returncode == 0, finished.stderr
    return [float(word) for word in finished.stdout.split()[2:]]


def refusal(finished):
    assert (finished.returncode, finished.stdout) == (1, "")
    return finished.stderr


@pytest.mark.parametrize("argument", ["data.csv", "m=data.csv"])
@pytest.mark.parametrize(
    ("text", "message", "fix"),
    [
        ("m\n1.000\n2.000\n500\n", "the point in 1.000 could mark decimals or thousands", "write 1000 or 1,"),
        ("m\n1.000\n2.000\n3.000\n", "the point in 1.000", "write 1000 or 1,"),
        ("m\n1.500\n2\n3\n", "the point in 1.500", "write 1500 or 1.5000,"),
        ("m\n9.000\n2.000\n500\n", "the point in 9.000", "write 9000 or 9,"),
        ("m;\n1,000;\n2;\n3;\n", "the comma in 1,000", "write 1000 or 1,"),
        ('m\n"1,000"\n2\n3\n', "the comma in 1,000", "write 1000 or 1,"),
        ("m\n1 000\n2\n3\n", "'1 000' is not a number", "no marks between thousands"),
        ("m\n1.000.000\n2\n3\n", "'1.000.000' is not a number", "no marks between thousands"),
        ("m,remark\n1,000\n2,000\n500\n", "1,000 could be one number or several", "write 1000"),
    ],
)
def test_what_could_be_thousands_is_refused(read, argument, text, message, fix):
    complaint = refusal(read(INTEGERS, text, argument=argument))
    assert [part for part in ("data.csv: line 2", message, fix) if part not in complaint] == []


def test_thousands_are_doubted_in_a_grid_among_remarks_and_in_fp(read):
    assert "line 2, column 2: the point in 2.000" in refusal(read(GRID, "1,2,3\n4,2.000,6\n", argument="m=data.csv"))
    assert "line 3, input m: 1,500 could be one" in refusal(read(INTEGERS, "m,remark\n7,fine\n1,500\n8,fine\n"))
    assert "the point in 1.000" in refusal(read(INTEGERS, "m\n1.000\n2.000\n500\n", "--encoding", "fp"))


@pytest.mark.parametrize(
    ("declaration", "text", "values", "is_warned"),
    [
        ("EncDouble m[3] in 0..9", "m\n1.250\n2.500\n3\n", [1.25, 2.5, 3], False),
        (REALS, "m\n0.125\n1.250\n2.000\n", [0.125, 1.25, 2], False),
        (REALS, "m;\n0,125;\n1,250;\n2;\n", [0.125, 1.25, 2], False),
        (REALS, "m\n1.250\n2.500\n3\n", [1.25, 2.5, 3], True),
        (INTEGERS, "m\n0.000\n1.000\n2.000\n", [0, 1, 2], False),
        (INTEGERS, "m\n1.0\n2.00\n1000.000\n", [1, 2, 1000], False),
        ("EncInt m[3] in 0..9", "m\n1.000\n2.000\n3.000\n", [1, 2, 3], True),
    ],
)
def test_three_decimals_are_read_where_the_file_or_the_input_shows_them(read, declaration, text, values, is_warned):
    finished = read(declaration, text)
    assert printed(finished) == values
    assert ("thousands, and is read as decimals" in finished.stderr) == is_warned


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (",m\n0,10\n1,20\n2,30\n", "column 1 (no heading),"),
        ('"","m"\n"1",10\n"2",20\n"3",30\n', "column 1 (no heading),"),
        ("Unnamed: 0,M\n0,10\n1,20\n2,30\n", "column 'Unnamed: 0',"),
        ('m,remark\n10,"late; rain, wind"\n20,a;b\n30,checked, twice\n', "column 'remark',"),
        ("name;m;remark\nAda;10,0;ok, fine\nBo;20;ok\nCy;30;n/a\n", "columns 'name', 'remark',"),
        ("m,\n10,checked\n20,\n30,\n", "column 2 (no heading),"),
        ("note\tm\t\tnote\na\t10\t\t\nb\t20\t\t\nc\t30\t\t\nend\t\t\t\n", "columns 'note', 'note',"),
    ],
)
def test_columns_that_name_no_input_are_left_out_by_name(read, text, left_out):
    finished = read(INTEGERS, text)
    assert printed(finished) == [10, 20, 30]
    assert f"data.csv: left out {left_out}" in finished.stderr


def test_two_files_may_each_have_an_index_and_remarks(read):
    Path("k.csv").write_text(",id,k,remark\n0,1,5,fine\n")
    text = ",id,m,remark\n0,1,10,a\n1,2,20,b\n2,3,30,c\n"
    finished = read(f"{INTEGERS}, k in 0..9", text, "--input", "k.csv")
    assert printed(finished) == [10, 20, 30]
    assert finished.stderr.count("left out columns 1 (no heading), 'id', 'remark'") == 2
    assert "input m is given more than once" in refusal(read(INTEGERS, text, "--input", "data.csv"))


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (",0,1,2\n0,1,2,3\n1,4,5,6\n", "1 (no heading)"),
        ('"","V1","V2","V3"\n"1",1,2,3\n"2",4,5,6\n', "1 (no heading)"),
        (",1,2,3\n,4,5,6\n", "1 (empty)"),
        ("north,1,2,3\nsouth,4,5,6\n", "1 (no numbers)"),
        ("a,b,c,remark\n1,2,3,\n4,5,6,estimated\n", "4 (no numbers)"),
    ],
)
def test_a_grid_loses_its_index_and_its_remarks(read, text, left_out):
    finished = read(GRID, text, argument="m=data.csv")
    assert printed(finished) == [1, 2, 3, 4, 5, 6]
    assert f"left out column {left_out}" in finished.stderr


@pytest.mark.parametrize("command", ["run", "explain", "compile"])
def test_a_misspelt_heading_is_an_error_even_where_secrets_are_optional(read, command):
    declaration = f"{INTEGERS}, weight in 0..9"
    complaint = refusal(read(declaration, "m,wieght\n1,2\n2\n3\n", command=command))
    assert "input weight was not supplied" in complaint
    assert "data.csv has a column 'wieght'" in complaint
    assert "line 1 is read as the header, but the program has no input named 'mass'" in refusal(
        read(declaration, ",mass\n0,1\n", command=command)
    )
    assert read(declaration, "m,year\n1,2\n2\n3\n", command=command).returncode == (command == "run")


@pytest.mark.parametrize(
    ("shape", "flags", "message", "advice"),
    [
        ((3, 2), [], "has shape 3 x 2, but shape 2 x 3 is needed", "transposed"),
        ((2, 4), [], "has shape 2 x 4, but shape 2 x 3 is needed", None),
        ((6,), [], "is a list of 6, but shape 2 x 3 is needed", "reshaped"),
        ((1, 2, 3), [], "has shape 1 x 2 x 3, but shape 2 x 3 is needed", "reshaped"),
        ((4, 3, 2), ["--lanes", "4"], "or shape 2 x 3 x 4 with a value for each lane", "transposed"),
    ],
)
def test_a_wrong_shape_is_set_beside_the_right_one(read, shape, flags, message, advice):
    np.save("m.npy", np.ones(shape, int))
    arguments = ["m=m.npy"]
    if len(shape) == 2:
        np.savetxt("m.csv", np.ones(shape), "%d", ",")
        arguments.append("m=m.csv")
    for argument in arguments:
        complaint = refusal(read(GRID, None, *flags, argument=argument))
        assert message in complaint
        assert [word for word in ("transposed", "reshaped") if word in complaint] == [advice] * bool(advice)


def test_keys_ciphertexts_and_workbooks_are_named_as_what_they_are(read):
    assert read(INTEGERS, ",m\n0,1\n1,2\n2,3\n", "-o", "circuit", command="compile").returncode == 0
    t2_here("keygen", "circuit", "--keys", "keys")
    t2_here("encrypt", "circuit", "--keys", "keys", "--input", "data.csv", "-o", "sent.npy")
    t2_here("eval", "circuit", "--keys", "keys", "sent.npy", "-o", "result")
    assert printed(t2_here("decrypt", "circuit", "--keys", "keys", "result")) == [1, 2, 3]
    with zipfile.ZipFile("book.xlsx", "w") as book:
        book.writestr("sheet", "")
    kinds = {
        "sent.npy": "holds encrypted inputs",
        "result": "holds an encrypted result",
        "keys/secret/key": "holds a secret key",
        "keys/public/keys": "holds public keys",
        "keys": "a folder of keys",
        "book.xlsx": "save it as CSV",
    }
    for file, kind in kinds.items():
        assert kind in refusal(read(INTEGERS, None, argument=file))
        assert kind in refusal(read(INTEGERS, None, argument=f"m={file}"))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_gives_its_arrays_by_name(tmp_path, save):
    save(tmp_path / "all.npz", v=np.float32([1.5, -2, 3]), m=np.asfortranarray([[1, 2], [3, 4]]), x=5)
    save(tmp_path / "one.npz", np.uint8(2))
    assert run_with(tmp_path, {}, "all.npz", "k=one.npz").stdout == PRINTED


def test_an_archive_that_cannot_be_used_says_why(read, monkeypatch):
    np.savez("two.npz", m=[1, 2, 3], other=[4])
    np.savez("words.npz", m=["a", "b", "c"])
    np.savez("objects.npz", m=np.array([1, 2, None]))
    Path("cut.npz").write_bytes(Path("two.npz").read_bytes()[:-30])
    reasons = {
        "two.npz": "other",
        "m=two.npz": "holds 2 arrays, each with its own name, so write --input two.npz",
        "words.npz": "array 'm': expected numbers",
        "objects.npz": "array 'm': Object arrays cannot be loaded",
        "cut.npz": "not a whole .npz file",
    }
    for argument, reason in reasons.items():
        assert reason in refusal(read(INTEGERS, None, argument=argument))
    np.savez_compressed("large.npz", m=np.zeros(100_000))
    monkeypatch.setattr("t2.inputs.files.LARGEST_FILE_BYTES", 10_000)
    assert "its arrays may have at most" in refusal(read(INTEGERS, None, argument="large.npz"))


def test_inputs_may_come_through_a_pipe(tmp_path):
    (tmp_path / "p.t2").write_text(program("print(m);", f"input {INTEGERS};"))
    finished = t2("run", tmp_path / "p.t2", "--backend", "plain", "--input", "/dev/stdin", input="m\n1\n2\n3\n")
    assert printed(finished) == [1, 2, 3]


def test_a_configuration_takes_any_letter_case(read):
    Path("c.toml").write_text('Scheme = "BGV"\nencoding = "Int"\n')
    explained = read(INTEGERS, "m\n1\n2\n3\n", "--config", "c.toml", "--json", command="explain").stdout
    assert '"scheme": "bgv"' in explained
    Path("c.toml").write_text('scheme = "BVF"\n')
    assert "c.toml: there is no scheme 'BVF'; choose from bfv" in refusal(read(INTEGERS, None, "--config", "c.toml"))

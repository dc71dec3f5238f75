import numpy as np
import pytest

from support import program, t2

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

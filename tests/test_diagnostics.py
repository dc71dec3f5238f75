import re

import pytest

from support import program, t2

SECRET = "input EncInt x in 0..3;"


def run_source(tmp_path, source, *flags):
    path = tmp_path / "bad.t2"
    path.write_bytes(source if isinstance(source, bytes) else source.encode())
    (tmp_path / "x.json").write_text('{"x": 1}' if "input EncInt x" in str(source) else "{}")
    return t2("run", "bad.t2", "--backend", "plain", "--input", "x.json", *flags, cwd=tmp_path)


# Each body is line 3 of its program; @ marks where the caret belongs.
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("int a = 1 + @;", "expected an expression before ';'"),
        ("int a = 1@", "expected ';' before 'return'"),
        ("print((1 + 2)@;", "expected ')'"),
        ("int a = @010;", "may not start with 0"),
        ("int a = @99999999999999999999;", "does not fit in 64 bits"),
        ("int é = 1 @− 2;", "unexpected character"),  # noqa: RUF001
        ("@/* open", "never closed"),
        ("int a = @x;", "cannot convert EncInt to int"),
        ("int a = @1.5;", "cannot convert double to int"),
        ("EncInt y = @x * 0.5;", "reals need --encoding fp"),
        ("int a[2]; if (@a > 1) print(1);", "this is an array"),
        ("print(@nothing);", "'nothing' is not declared"),
        ("@nothing(1);", "function 'nothing' is not declared"),
        ("int a; int @a;", "already declared"),
        ("const int c = 1; @c++;", "'c' is constant"),
        ("@x = 1;", "read-only"),
        ("int a[3]; a[@3] = 1;", "index 3 is out of bounds: 'a' has 3 elements"),
        ("EncInt m[2][2]; print(m[0][@-1]);", "index -1 is out of bounds"),
        ("int a[2]; int b[3] = @a;", "length 2 cannot be assigned to one of length 3"),
        ("int z; print(@1 / z);", "division by zero"),
        ("@while (true) { }", "may never end"),
        ("for (int i = 0; i < 9; i++) @while (i < 5) { int j = i; }", "may never end"),
        ("EncInt y; @for (;;) y += x;", "may never end"),
        ("@while (1) print(1);", "may never end"),
        ("while (@x < 2) { }", "cannot tell when to stop"),
        ("for (;;) { if (x) @break; }", "break depends on an encrypted condition"),
        ("if (x) @return 1;", "return depends on an encrypted condition"),
        ("if (x) @print(x);", "print depends on an encrypted condition"),
        ("int n; if (x) @n = 1;", "assignment to public 'n'"),
        ("print(@x & 1);", "'&' on an encrypted value is not available in the int encoding"),
        ("print(@sum_lanes(x));", "--lanes"),
        ("EncInt y = x; for (int i = 0; i < 10; i++) @y *= y; print(y);", "exact results need 1624 bits, and 1024"),
        ("int @a[10000000000];", "--limit elements"),
        ("EncUint<@1000000> w;", "--limit width"),
    ],
)
def test_error_has_file_line_caret_and_status(tmp_path, body, message):
    finished = run_source(tmp_path, program(body.replace("@", ""), SECRET))
    column = body.index("@")
    heading, text, marker = finished.stderr.splitlines()[:3]
    assert finished.returncode == 1
    assert finished.stdout == ""
    assert heading.startswith(f"bad.t2:3:{column + 1}: error: ")
    assert message in finished.stderr
    assert text == "    3 | " + body.replace("@", "")
    assert re.fullmatch(rf"      \| {' ' * column}\^~*", marker)


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        (program("print(" + "(" * 100_000 + "1" + ")" * 100_000 + ");"), [], "--limit nesting"),
        (program("print(1" + " + 1" * 100_000 + ");"), [], "--limit nesting"),
        (program("f(1);", "int f(int n) { return f(n + 1); }"), [], "--limit nesting"),
        (program("print(x);", "input EncInt x;"), [], "needs a range"),
        (program("print(x);", "input EncInt x in 0..300;"), ["-w", "8"], "does not fit in 8 bits"),
        (program("print(~x);", SECRET), ["--encoding", "fp"], "the int and bin encodings have it"),
        (program("while (x < 1) { }", SECRET), ["--encoding", "fp"], "cannot tell when to stop"),
        (program("EncDouble d = 1e300; print(d * d);", SECRET), [], "too large for a double"),
        (program("EncDouble d;"), ["-w", "8"], "EncDouble needs the fp encoding"),
        (program(""), ["-D", "N=1"], "no public constant of that name"),
        (program("", "const int N = 1;"), ["-D", "N=1.5"], "does not give a value of type int"),
        (program(""), ["--backend", "tfhe", "--encoding", "fp"], "tfhe cannot run the fp encoding"),
        (program(""), ["--backend", "seal", "--device", "gpu"], "cannot run bfv on the gpu"),
        (program(""), ["--backend", "lattigo", "--plain-modulus", "19"], "the next one is 97"),
        ("", [], "no `int main(void)`"),
        (program("").encode("utf-16"), [], "UTF-8"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_refusal_names_its_cause(tmp_path, source, flags, message):
    finished = run_source(tmp_path, source, *flags)
    assert finished.returncode == 1
    assert message in finished.stderr


def test_a_limit_can_be_raised(tmp_path):
    finished = run_source(tmp_path, program("print(1" + " + 1" * 30_000 + ");"), "--limit", "nesting=40000")
    assert finished.stdout == "30001\n"


@pytest.mark.parametrize(
    ("body", "flags", "warning"),
    [
        ("print(x ? 10 : 20);", [], "can be other than 0 or 1"),
        ("print(x ? 10 : 20);", ["-w", "8"], "tests only its lowest bit"),
        ("print(x + 300);", ["-w", "8"], "300 does not fit in 8 bits"),
        ("print((x & 1) ? 10 : 20); print((x < 2) ? x : x + -1);", ["-w", "8"], None),
    ],
)
def test_warnings(tmp_path, body, flags, warning):
    finished = run_source(tmp_path, program(body, SECRET), *flags)
    assert finished.returncode == 0
    assert warning in finished.stderr if warning else "warning" not in finished.stderr


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_programs_as_editors_save_them(tmp_path, ending):
    source = "\ufeff// größe\nint main(void) {\n\tprint(\u00a07);\n\treturn 0;\n} // end".replace("\n", ending)
    assert run_source(tmp_path, source).stdout == "7\n"
    assert run_source(tmp_path, source.replace("7", "y")).stderr.startswith("bad.t2:3:9: error")

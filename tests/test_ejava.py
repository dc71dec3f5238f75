"""eJava: the examples, plaintext programs against javac, encrypted constructs, and errors at their place."""

import shutil
import subprocess

import pytest

from support import ROOT, compiled, require, t2_here, targets, values

EXAMPLES = {
    "Fibonacci": [144],
    "Factorial": [5040],
    "Pir": [3300],
    "Sieve": [0, 2, 3, 0, 5, 0, 7, 0, 0, 0, 11, 0, 13, 0, 0, 0, 17, 0, 19, 0],
    "LogisticRegression": [40, 33],
    "Simon": [0x6565, 0x6877],
    "Speck": [0x6574, 0x694C],
}
TAPE = [7, -3, 2147483647]
# What Java lacks of eJava's plaintext half.
SHIMS = f"""
class PublicTape {{
  static int[] words = {{{", ".join(map(str, TAPE))}}};
  static int next;
  static int read() {{ return words[next++]; }}
  static int seek(int i) {{ return words[i]; }}
}}
class Processor {{ static void answer(int value) {{ System.out.println(value); System.exit(0); }} }}"""
SHAPES = """
class Shape {
  int side, mark;
  Shape other;
  public Shape sized(int side) { this.side = side; mark = 1; return this; }
  public int area() { return 0; }
  public int twice() { return 2 * area(); }
}
class Square extends Shape { int mark; @Override public int area() { return side * side; } }
class Cube extends Square { public int area() { mark = 9; return 6 * side * side; } }
class Maths {
  int calls;
  int fib(int n) { calls++; return n < 2 ? n : fib(n - 1) + this.fib(n - 2); }
  boolean even(int n) { return n == 0 || odd(n - 1); }
  boolean odd(int n) { return n != 0 && even(n - 1); }
  static int gcd(int a, int b) { if (b == 0) return a; else return gcd(b, a % b); }
  void clear(int[] a) { a[0] = 0; a = new int[1]; a[0] = 5; return; }
}"""
# Each body with what it prints, where P stands for System.out.println.
PLAINTEXT = {
    "arithmetic": (
        """int a = PublicTape.read(), b = PublicTape.read(), most = PublicTape.seek(2);
        P(a + b); P(a - b); P(a * b); P(a / b); P(b % a); P(-a); P(+a); P(~a); P(a & b); P(a | b); P(a ^ b);
        P(b << 2); P(b >> 1); P(b >>> 28); P(a << 33); P(most + 1); P(most * most); P(-2147483648 / -1);
        P(0xFFFFFFFF); P(0b101 + 1_000); P(PublicTape.read());""",
        [4, 10, -21, -2, -3, -7, 7, -8, 5, -1, -6, -12, -2, 15, 14, -(2**31), 1, -(2**31), -1, 1005, 2**31 - 1],
    ),
    "truth": (
        """int a = 1, b = 2; boolean t = true;
        P(a < b); P(a > b); P(a <= 1); P(b >= 3); P(a == b); P(a != b); P(!t); P(t & false); P(t | false); P(t ^ t);
        P(t == false); P(a > b && ++a > 0); P(t || ++a > 0); P(a);""",
        [1, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1],
    ),
    "assignment": (
        """int a = 100, b; a += 5; a -= 1; a *= 3; a /= 2; a %= 100; a <<= 3; a >>= 1; a >>>= 1; a &= 126; a |= 1;
        a ^= 2; P(a); b = a = 3; P(a++ + ++a); P(a-- - --a); b += b = 10; P(b);
        int[] v = {0, 0, 0}; int i = 0; v[i] = i = 2; v[--i]++; P(v[0]); P(v[1]); P(v[2]);""",
        [115, 8, 2, 13, 2, 1, 0],
    ),
    "control": (
        """int total = 0, n = 5;
        while (n > 0) { if (n % 2 == 0) total += n; else if (n == 5) total += 100; n--; }
        for (int i = 0, j = 9; ; i++, j--) { if (i == 1) continue; if (i > j) break; total += 1000; }
        for (int i = 0; i < 2; i++); P(total > 0 ? total : 0); Processor.answer(1); P(2);""",
        [4106, 1],
    ),
    "arrays": (
        """int[] a = new int[3], same = a; same[0] = 4; P(a[0] + a.length); new Maths().clear(a); P(a[0]);
        int grid[][] = new int[2][3]; grid[1][2] = 6; grid[0] = new int[] {1, 2}; P(grid[1][2] + grid[0].length);
        boolean[] flags = new boolean[1]; P(flags[0]); P(a == same); P((new int[0]).length);""",
        [7, 0, 8, 0, 1, 0],
    ),
    "objects": (
        """Shape[] all = {new Shape(), new Square(), new Cube()};
        for (int i = 0; i < all.length; i++) P(all[i].sized(3).twice());
        Cube cube = new Cube(); Shape same = cube; same.sized(1).area(); P(cube.mark); P(same.mark);
        P(same.other == null); same.other = all[1]; cube.other.side++; P(all[1].area()); P(same != all[2]);""",
        [0, 18, 108, 9, 1, 1, 16, 1],
    ),
    "recursion": (
        "Maths m = new Maths(); P(m.fib(10)); P(m.calls); P(m.even(101)); P(Maths.gcd(84, 36));",
        [55, 177, 0, 12],
    ),
}


def in_main(body, classes=""):
    body = body.replace("P(", "System.out.println(")
    return f"class Main {{ public static void main(String[] args) {{\n{body}\n}} }}\n{classes}"


def run(body, private=(), classes="", **options):
    inputs = {"private_tape": list(private), "public_tape": TAPE}
    return values(in_main(body, classes), suffix=".java", inputs=inputs, **options)


def run_example(name, *flags):
    finished = t2_here("run", ROOT / "ejava" / "examples" / f"{name}.java", *flags)
    assert finished.returncode == 0, finished.stderr
    return [int(line.split()[-1]) for line in finished.stdout.splitlines()]


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_finds_its_tapes(name):
    assert run_example(name, "--backend", "plain") == EXAMPLES[name]


@pytest.mark.sweep(sample="Pir")
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_encrypted(name):
    require("tfhe")
    assert run_example(name, "--encoding", "lut", "--threads", 2) == EXAMPLES[name]


@pytest.mark.parametrize("name", PLAINTEXT)
def test_plaintext_constructs(name):
    body, expected = PLAINTEXT[name]
    assert run(body, classes=SHAPES) == expected


@pytest.mark.skipif(not shutil.which("javac"), reason="this needs javac")
@pytest.mark.parametrize("name", PLAINTEXT)
def test_java_prints_the_same(tmp_path, name):
    body, expected = PLAINTEXT[name]
    (tmp_path / "Main.java").write_text(in_main(body, SHAPES + SHIMS))
    subprocess.run(["javac", "Main.java"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(["java", "Main"], cwd=tmp_path, text=True)
    assert list(map(int, printed.replace("true", "1").replace("false", "0").split())) == expected


@pytest.mark.parametrize(
    "options", [{"optimisation": 0}, {"encoding": "radix"}, {"backend": "tfhe", "encoding": "lut"}]
)
def test_every_encrypted_operator(options):
    a, b = 45, 6
    expected = {
        f"a {op} b": int(eval(f"{a} {op} {b}")) % 64
        for op in ["+", "-", "*", "%", "&", "|", "^", "==", "!=", "<", ">", "<=", ">="]
    }
    expected |= {"a / b": 7, "a << 1": 26, "a >> 2": 11, "a >>> 2": 11, "-a": 19, "~a": 18, "!(a > b)": 0}
    expected |= {
        "a > b && b > 9": 0,
        "a > b || b > 9": 1,
        "a < b ? 3 : b": 6,
        "PrivateTape.seek(1)": 6,
        "b++ + --a": 50,
    }
    body = "EncInt a = PrivateTape.read(), b = PrivateTape.read();" + "".join(f"P({each});" for each in expected)
    assert run(body, [a, b], width=6, **options) == list(expected.values())


ACCOUNT = """
class Account {
  EncInt balance;
  void pay(EncInt amount) { balance -= amount; }
  public EncInt withdraw(EncInt amount) {
    EncInt paid = 0;
    if (balance >= amount) { this.pay(amount); paid = 1; }
    return paid;
  }
}"""


@pytest.mark.parametrize("target", targets("int", "bin", "lut", "bridged", "radix"))
def test_objects_under_an_encrypted_condition_run_on_every_library(target):
    body = """Account mine = new Account(), same = mine; mine.balance = PrivateTape.read();
        P(same.withdraw(PrivateTape.read())); P(mine.balance);"""
    assert run(
        body, [3, 2], ACCOUNT, width=2, insecure=target["encoding"] == "radix" and target["scheme"] == "ckks", **target
    ) == [1, 1]


@pytest.mark.parametrize(("index", "expected"), [(0, [10, 5, 0, 0]), (2, [30, 0, 0, 5])])
def test_an_encrypted_index_reads_and_writes(index, expected):
    body = """EncInt i = PrivateTape.read(); int[] table = {10, 20, 30}; EncInt[] marks = new EncInt[3];
        P(table[i]); marks[i] += 5; for (int k = 0; k < 3; k++) P(marks[k]);"""
    assert run(body, [index]) == expected


def test_it_compiles_to_the_circuit_of_the_same_program_in_t2dsl():
    ours = in_main("EncInt sum = 0; for (int i = 0; i < 9; i++) sum += PrivateTape.read() * i; P(sum);")
    same = "input EncInt v[9]; int main(void) { EncInt s = 0; for (int i = 0; i < 9; i++) s += v[i] * i; print(s); }"
    counts = [
        compiled(text, "tfhe", suffix, width=16)["circuit"]["bootstrap"]
        for text, suffix in ((ours, ".java"), (same, ".t2"))
    ]
    assert counts[0] == counts[1] > 0


def refusal_of(tmp_path, source):
    """Checks that the caret is where @ stands, and returns the message."""
    (tmp_path / "p.java").write_text(source.replace("@", ""))
    finished = t2_here("explain", tmp_path / "p.java")
    before = source.partition("@")[0].split("\n")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert f"p.java:{len(before)}:{len(before[-1]) + 1}: error: " in finished.stderr
    return finished.stderr


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("int n = @PrivateTape.read();", "the server cannot decrypt"),
        ("EncInt x = PrivateTape.read(); while (@x > 0) x--;", "cannot tell when to stop"),
        ("EncInt x = PrivateTape.read(); if (x > 0) @Processor.answer(x);", "encrypted"),
        ("EncInt x = PrivateTape.read(); int n = 0; if (x > 0) @n = 1;", "encrypted"),
        ("Box a = null; if (PrivateTape.read() > 0) @a = new Box();", "encrypted"),
        ("Box a = @PrivateTape.read() > 0 ? new Box() : null;", "cannot choose between Box and null"),
        ("Box[] all = new Box[2]; Box one = all[@PrivateTape.read()];", "which object or array"),
        ("int[] a = {1}; @a[PrivateTape.read()] = 1;", "make it an EncInt[]"),
        ("boolean b = @1;", "cannot convert int to boolean"),
        ("if (@1) {}", "a condition must be"),
        ("int a = @true + 1;", "'+' cannot be applied to boolean and int"),
        ("Lid lid = @new Box();", "cannot convert Box to Lid"),
        ("@Crate c;", "no class 'Crate'"),
        ("@y = 1;", "'y' is not declared"),
        ("int a; int @a;", "already declared"),
        ("@new Box().open();", "Box has no method 'open'"),
        ("@new Box().put(1, 2);", "takes 1 argument, not 2"),
        ("int a = @new Box().depth;", "no field 'depth'"),
        ("Box b = new Box(@1);", "no constructors"),
        ("Box b = null; @b.put(1);", "'b' is null here"),
        ("int[] a = new int[2]; a[@2] = 1;", "2"),
        ("int a = @this.size;", "needs an object"),
        ("@1 + 2;", "not a statement"),
        ("@break;", "outside any loop"),
        ("return @1;", "is void"),
        ("@long a;", "no type long"),
        ("int a = @1.5;", "no real numbers"),
        ('System.out.println(@"hi");', "no strings"),
        ("int b = @PublicTape.seek(-1);", "the first is 0"),
    ],
)
def test_an_error_in_a_method_is_located(tmp_path, body, message):
    classes = "class Box { int size; void put(int n) { size = n; } } class Lid extends Box {}"
    assert message in refusal_of(tmp_path, in_main(body, classes))


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ("class A {} class @A {}", "already defined"),
        ("class @A extends B {} class B extends A {}", "inherits from itself"),
        ("class A { int f() { return 1; } } class B extends A { EncInt @f() { return 1; } }", "that it overrides"),
        ("class A { void f() {} void @f(int a) {} }", "no overloading"),
        ("class A { @A() {} }", "no constructors"),
        ("class A { int a = @1; }", "no initialiser"),
        ("class A { int f() { @return; } }", "must return int"),
        ("class A { int f() { return @PrivateTape.read(); } }", "cannot convert EncInt to int"),
    ],
)
def test_an_error_in_a_class_is_located(tmp_path, classes, message):
    assert message in refusal_of(tmp_path, in_main("", classes))


@pytest.mark.parametrize(
    "body",
    ["new Loop().again();", "while (true) new Loop();", "int[] a = new int[2000000000];", "int[] a = new int[-1];"],
)
def test_a_program_without_bounds_is_refused(tmp_path, body):
    (tmp_path / "p.java").write_text(in_main(body, "class Loop { void again() { again(); } }"))
    finished = t2_here("explain", tmp_path / "p.java")
    assert (finished.returncode, "p.java:" in finished.stderr) == (1, True)

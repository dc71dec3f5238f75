"""Each note that recommends a flag or a rewrite is followed, as a user would follow it, to the right answer."""

import json
import shlex
from dataclasses import dataclass, field
from functools import reduce

import pytest

from support import program, require, t2_here


@dataclass
class Step:
    """What a note must say, and what the user then does."""

    note: str
    add: str = ""
    drop: str = ""
    edit: tuple = ("", "")


@dataclass
class Case:
    source: str
    steps: list
    outputs: list
    flags: str = ""
    inputs: dict = field(default_factory=dict)
    name: str = "p.t2"


def case(body, declarations, steps, outputs, flags="", **inputs):
    return Case(program(body, declarations), steps, outputs, flags, inputs)


def flag(text, before=""):
    """A note that names the very flags to add."""
    return Step(before + text, add=text)


def without(text):
    return Step(f"leave out {text.split(maxsplit=1)[0]}", drop=text)


def rewrite(note, old, new):
    return Step(note, edit=(old, new))


def retype(width, kind):
    return ("EncInt", f"{kind}<{width}>")


def squarings(count):
    return f"EncInt y = x; for (int i = 0; i < {count}; i++) y *= y; print(y);"


CGGI = "--encoding bin --scheme cggi"
EXACT, EXACT_ON_CGGI = flag("-w exact", "pass "), flag(f"{CGGI} -w exact")
SMALL, SIGNED, WIDE = (f"input EncInt x in {limits};" for limits in ("0..3", "-100..100", "-5000..5000"))
PAIR = "input EncInt a in 0..200, b in 0..200;"
REAL = "input EncDouble x in 0..1;"
CHAIN = "EncInt y = x; for (int i = 0; i < 30; i++) y = rotl(y + x, 1); print(y);"
CHAIN_FROM_1 = reduce(lambda y, _: (y + 1) % 16 * 2 % 16 + (y + 1) % 16 // 8, range(30), 1)
LOOP = "for (int i = 0; i < 5; i++)"
TO_BITS = "print((EncUint<16>) (x * x));"

LANGUAGE = {
    "a loop on a secret": case(
        "EncInt n; while (n < x) { n += 1; } print(n);",
        SMALL,
        [rewrite("test inside", "while (n < x) { n += 1; }", "for (int i = 0; i < 3; i++) { if (n < x) { n += 1; } }")],
        [2],
        x=2,
    ),
    "break": case(
        f"EncInt n; {LOOP} {{ if (x == i) break; n += 1; }} print(n);",
        SMALL + " EncInt done;",
        [rewrite("if (!done)", "break; n += 1;", "{ done = 1; } if (!done) { n += 1; }")],
        [2],
        x=2,
    ),
    "return": case(
        "print(f());",
        SMALL + " EncInt f() { EncInt result = 7; if (x == 2) return 9; return result; }",
        [rewrite("return once", "return 9;", "{ result = 9; }")],
        [9],
        x=2,
    ),
    "print": case(
        "EncInt result; if (x == 2) print(9);",
        SMALL,
        [rewrite("print it once", "print(9);", "{ result = 9; } print(result);")],
        [9],
        x=2,
    ),
    "a timer": case(
        "if (x == 2) { tstart(); } print(x);",
        SMALL,
        [rewrite("move it outside", "{ tstart(); }", "{ } tstart();")],
        [2],
        x=2,
    ),
    "a public variable": case(
        "int n; if (x == 2) n = 9; print(n);", SMALL, [rewrite("make 'n' encrypted", "int n", "EncInt n")], [9], x=2
    ),
    "a length": case(
        "EncInt[] a; if (x == 2) a = {4, 5}; print(a);",
        SMALL,
        [rewrite("its length before the branch", "[] a;", "[] a = new EncInt[2];")],
        [4, 5],
        x=2,
    ),
    "a wide condition": case(
        "print(x ? 10 : 20);", SMALL, [rewrite("(CONDITION != 0)", "x ?", "(x != 0) ?")], [10], x=2
    ),
    "a wide condition on words": case(
        "print(x ? 10 : 20);", SMALL, [rewrite("(CONDITION != 0)", "x ?", "(x != 0) ?")], [10], "-w 8", x=2
    ),
    "an input in main": case(
        f"{SMALL} print(x);",
        "",
        [rewrite("above main", f"int main(void) {{\n{SMALL}", f"{SMALL} int main(void) {{")],
        [2],
        x=2,
    ),
    "a macro": case(
        "print(N);",
        "#define N 8",
        [Step("`const int N = 8;`, which -D N=16", add="-D N=16", edit=("#define N 8", "const int N = 8;"))],
        [16],
    ),
    "an unknown constant": case(
        "print(N);", "int N = 8;", [rewrite("`const int N = 8;`", "int N", "const int N")], [3], "-D N=3"
    ),
    "a double as an int": case("int n = 2.5; print(n);", "", [rewrite("write (int)", "2.5", "(int) 2.5")], [2]),
    "a real factor": case("print(x * 0.5);", SMALL, [flag("--encoding fp")], [1.5], x=3),
    "two kinds of number": case(
        "EncInt y = x; print(y);", REAL, [rewrite("or a cast", "= x", "= (EncInt) x")], [0.5], x=0.5
    ),
    "a real among words": case(
        "print(x);", REAL, [Step("--encoding fp, without -w", "--encoding fp", "-w 8")], [0.5], "-w 8", x=0.5
    ),
    "a wide literal": case(
        f"print({2**70} / 2);",
        "",
        [Step("(EncInt) LITERAL", edit=(f"{2**70}", f"(EncInt) {2**70}")), flag("--encoding bin -w exact")],
        [2**69],
    ),
    "a long shift": case(
        "print(1 << 70);", "", [rewrite("(EncUint<128>) 1 <<", "1 <<", "(EncUint<128>) 1 <<")], [2**70]
    ),
    "no range": case(
        "print(x * x);", "input EncInt x;", [rewrite("`x in LOW..HIGH`", " x;", " x in -9..9;")], [49], x=-7
    ),
    "no range, with a modulus": case(
        "print(x * x);", "input EncInt x;", [Step("pass --plain-modulus", "--plain-modulus 97")], [49], x=7
    ),
    "no range, with a width": case("print(x * x);", "input EncInt x;", [Step("or -w", "-w 8")], [49], x=7),
    "a sum of lanes": case("print(sum_lanes(x));", SMALL, [Step("pass --lanes", "--lanes 3")], [6], x=[1, 2, 3]),
    "a list for one value": case(
        "print_batched(x, 3);", SMALL, [Step("pass --lanes", "--lanes 3")], [1, 2, 3], x=[1, 2, 3]
    ),
    "a limit": case(
        "int a[9]; print(a.size);",
        "",
        [Step("--limit elements=N", "--limit elements=9", "--limit elements=8")],
        [9],
        "--limit elements=8",
    ),
}

ENCODINGS = {
    "the greatest of a negative value": case("print(max(x, 0));", WIDE, [EXACT_ON_CGGI], [0], x=-7),
    "the same, by way of words": case("print(max(x, 0));", WIDE, [EXACT], [0], "--encoding bin -w 16", x=-7),
    "the same, by way of narrow words": case("print(max(x, 0));", WIDE, [flag("-w 14", "or "), EXACT], [0], CGGI, x=-7),
    "the same, in a narrow range": case(
        "print(max(x, 0));", WIDE, [rewrite("narrow the inputs' ranges", "-5000..5000", "-9..9")], [0], x=-7
    ),
    "a wide comparison": case("print(x * x < 9000);", "input EncInt x in 0..999;", [EXACT_ON_CGGI], [0], x=257),
    "a sum that wraps": case("print(a + b);", PAIR, [EXACT], [300], CGGI, a=200, b=100),
    "a sum that should wrap": case(
        "print(a + b);", PAIR, [Step("write EncUint<8> in", edit=retype(8, "EncUint"))], [44], CGGI, a=200, b=100
    ),
    "a negative difference": case("print(a - b);", PAIR, [EXACT], [-100], CGGI, a=100, b=200),
    "a shift of a large value": case("print(a >> 1);", PAIR, [EXACT], [100], CGGI, a=200, b=0),
    "division of a negative value": case("print(x / 2);", SIGNED, [flag("--encoding bin -w exact")], [-3], x=-7),
    "a complement in fp": case(
        "print(~x);", SIGNED, [Step("the int and bin encodings", "--encoding int")], [6], "--encoding fp", x=-7
    ),
    "bits in fp": case("print(x & 2);", SMALL, [flag("--encoding bin -w exact")], [2], "--encoding fp", x=3),
    "large compared values": case(
        "print(x * x * x < 5);", "input EncInt x in -2000000..2000000;", [EXACT_ON_CGGI], [1], x=-1_999_999
    ),
    "large results, wrapped": case(
        squarings(10), SMALL, [Step("--plain-modulus T", "--plain-modulus 97")], [3**1024 % 97], x=3
    ),
    "large results, in exact words": case(
        "print(1 << x);",
        "input EncInt x in 0..1030;",
        [flag("--limit width=1031")],
        [2**1030],
        f"{CGGI} -w exact",
        x=1030,
    ),
    "a rotation of exact words": case(
        "print(rotl(x, 31));", SMALL, [rewrite("(EncUint<32>) x", "(x,", "((EncUint<32>) x,")], [1], "-w exact", x=2
    ),
    "a modulus that is no prime": case(
        "print(x < 2);", SMALL, [Step("the next one is 17", "--plain-modulus 17")], [1], "--plain-modulus 15", x=1
    ),
    "a residue among bits": case(
        "print(x * x);", "input EncMod x in 0..9;", [flag("--encoding bridged")], [49], "--encoding bin", x=7
    ),
    "bits of a residue": case(
        "print(x & 1);", "input EncMod x in 0..9;", [rewrite("(EncUint<8>) x", "x & 1", "(EncUint<8>) x & 1")], [1], x=7
    ),
    "a large residue": case(
        squarings(6).replace("EncInt", "EncMod"),
        "input EncMod x in 0..3;",
        [Step("--plain-modulus T", "--plain-modulus 97")],
        [3**64 % 97],
        x=3,
    ),
    "a wide residue as bits": case(
        TO_BITS, "input EncMod x in 0..200;", [rewrite("keep it in a word", "EncMod", "EncUint<16>")], [49], x=7
    ),
    "a residue as bits at -O0": case(
        TO_BITS, "input EncMod x in 0..9;", [flag("-O1")], [49], "-O0 --plain-modulus 65537", x=7
    ),
    "long division in CKKS": case(
        "print(x / 3);", "input EncUint<8> x;", [flag("--scheme cggi")], [33], "--encoding radix --scheme ckks", x=100
    ),
    "a ring for discrete CKKS": case(
        "print(x + 3);",
        "input EncUint<8> x;",
        [Step("leave out --security and", drop="--security 192")],
        [103],
        "--encoding radix --scheme ckks --security 192",
        x=100,
    ),
    "too many lanes": case(
        "EncInt y = x; rotate_left(y, 1); print(sum_lanes(y * x));",
        SMALL,
        [Step("use fewer lanes", "--lanes 2048")],
        [8192],
        "-O0 --ring-degree 4096 --lanes 3000",
        x=2,
    ),
}

# These depend on a library's own limits, and so run on it.
LIBRARIES = {
    "a deep circuit of bits": case(CHAIN, "input EncUint<4> x;", [flag(CGGI)], [CHAIN_FROM_1], "-O0 -w 4", x=1),
    "the same, on a named backend": case(
        CHAIN,
        "input EncUint<4> x;",
        [flag(CGGI), Step("leave out --backend", drop="--backend seal")],
        [CHAIN_FROM_1],
        "-O0 -w 4 --backend seal",
        x=1,
    ),
    "deep integers": case(squarings(70), "input EncInt x in -1..1;", [EXACT_ON_CGGI], [1], "-O0", x=-1),
    "a small ring": case(squarings(4), SMALL, [without("--ring-degree 4096")], [3**16], "--ring-degree 4096", x=3),
    "much precision": case(
        squarings(4),
        "input EncInt x in 0..1;",
        [flag("--precision 43", "pass ")],
        [1.0],
        "--encoding fp --precision 50",
        x=1,
    ),
    "no bootstrap": case("print(x * x);", SMALL, [without("--bootstrap")], [9], "--backend seal --bootstrap", x=3),
    "a bootstrap in a ring": case(
        "print(x * x);",
        REAL,
        [without("--ring-degree 8192")],
        None,
        "--backend lattigo --bootstrap --ring-degree 8192",
        x=0.5,
    ),
    "a bootstrap at 192 bits": case(
        "print(x * x);", REAL, [without("--security 192")], None, "--backend lattigo --bootstrap --security 192", x=0.5
    ),
    "a bootstrap of many lanes": case(
        "print(sum_lanes(x));",
        REAL,
        [Step("use fewer lanes", "--lanes 256")],
        None,
        "--backend lattigo --bootstrap --lanes 65536",
        x=0.5,
    ),
    "a bootstrap of integers": case(
        "print(x * x);", SMALL, [flag("--encoding bin")], None, "--backend helib --bootstrap", x=3
    ),
    "a modulus that the library lacks": case(
        "print(x < 2);",
        SMALL,
        [Step("the next one is 17", "--plain-modulus 17")],
        [1],
        "--backend lattigo --plain-modulus 15",
        x=1,
    ),
}

FLIP_FLOP = "module m(input clk, input d, output reg q); always @(posedge clk) q <= d; endmodule"
LATCH = "module m(input e, input d, output reg q); always @* if (e) q = d; endmodule"
TWO_MODULES = (
    "module m(input d, output q); assign q = ~d; endmodule module n(input d, output q); assign q = d; endmodule"
)
TAPE = {"private_tape": [5, 7]}
CHOICE = "eread a\neread b\neslt c, a, b\n"

OTHER_LANGUAGES = {
    "one cycle": Case(FLIP_FLOP, [Step("--cycles N", "--cycles 2")], [1], "", {"d": 1}, "p.v"),
    "a value for each cycle": Case(FLIP_FLOP, [flag("--each-cycle d")], [0], "--cycles 2", {"d": [1, 0]}, "p.v"),
    "a latch": Case(
        LATCH, [rewrite("on every path", "q = d;", "q = d; else q = 0;")], [1], "", {"e": 1, "d": 1}, "p.v"
    ),
    "two modules": Case(TWO_MODULES, [Step("with --top", "--top m")], [0], "", {"d": 1}, "p.v"),
    "a design in int": Case(
        FLIP_FLOP, [Step("use bin,", "--encoding bin")], [1], "--encoding int --cycles 2", {"d": 1}, "p.v"
    ),
    "a plaintext sum": Case(
        "eread a\neread b\nadd c, a, b\neret c", [rewrite("write eadd", "add c", "eadd c")], [12], "", TAPE, "p.jal"
    ),
    "a move on a secret": Case(
        CHOICE + "cmov b, a, c\neret b",
        [rewrite("choose with emux", "cmov b, a, c", "emux b, c, a, b")],
        [5],
        "",
        TAPE,
        "p.jal",
    ),
    "a selector out of place": Case(
        CHOICE + "emux r, a, b, c\neret r",
        [rewrite("`emux RESULT, SELECTOR, YES, NO`", "a, b, c\n", "c, a, b\n")],
        [5],
        "",
        TAPE,
        "p.jal",
    ),
}


def follow(case, folder, first_flags):
    source, flags = case.source, f"{first_flags} {case.flags}"
    path, inputs, report = (folder / name for name in (case.name, "inputs.json", "report.json"))
    inputs.write_text(json.dumps(case.inputs))

    def attempt():
        path.write_text(source)
        # A ring's bootstrap takes minutes and gigabytes, so those cases only have to compile.
        command = ["explain"] if case.outputs is None else ["run", "--report", report]
        return t2_here(*command, path, "--input", inputs, *shlex.split(flags))

    for step in case.steps:
        assert step.note in attempt().stderr
        assert step.drop in flags
        assert step.edit[0] in source
        source, flags = source.replace(*step.edit), f"{flags.replace(step.drop, '')} {step.add}"
    finished = attempt()
    assert (finished.returncode, "warning" in finished.stderr) == (0, False), finished.stderr
    if case.outputs is not None:
        printed = [value for values in json.loads(report.read_text())["outputs"] for value in values]
        is_real = isinstance(case.outputs[0], float)
        assert printed == (pytest.approx(case.outputs, rel=2**-18) if is_real else case.outputs)


IN_THE_CLEAR = LANGUAGE | ENCODINGS | OTHER_LANGUAGES


@pytest.mark.parametrize("name", IN_THE_CLEAR)
def test_a_note_leads_to_the_right_answer(name, tmp_path):
    follow(IN_THE_CLEAR[name], tmp_path, "--backend plain")


@pytest.mark.parametrize("name", [*LIBRARIES, "the greatest of a negative value", "a sum that wraps"])
def test_a_note_leads_to_the_right_answer_encrypted(name, tmp_path):
    for backend in ("seal", "tfhe", "lattigo"):
        require(backend)
    follow((LIBRARIES | ENCODINGS)[name], tmp_path, "")

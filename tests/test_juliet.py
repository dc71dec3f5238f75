"""Juliet assembly: each instruction in each of its domains, control flow, and refusals."""

import pytest

from support import execute, t2_here, targets, values

A, B = 0xB5, 0x23
RESULTS = {
    "and": 0x21, "nand": 0xDE, "or": 0xB7, "nor": 0x48, "xor": 0x96, "xnor": 0x69, "add": 0xD8, "sub": 0x92,
    "mul": 0xBF, "mod": 6, "seq": 0, "sgt": 1, "slt": 0, "sge": 1, "sle": 0,
}  # fmt: skip
# The listing returns t1, and its comment says res.
FIGURE = """eread t0 // x
eread t1 // res
econst t2, 0
eseq t2, t0, t2
econst t3, 7
eadd t3, t1, t3
econst t4, 13
eadd t4, t1, t4
emux res, t2, t3, t4
eret res"""


def run(source, private=(), public=(), width=8, **options):
    inputs = {"private_tape": list(private), "public_tape": list(public)}
    return values(source, suffix=".jal", width=width, inputs=inputs, **options)


@pytest.mark.parametrize(
    ("prefix", "options"),
    [
        ("", {}),
        ("p", {}),
        ("e", {"optimisation": 0}),
        ("e", {"encoding": "radix"}),
        ("e", {"backend": "tfhe", "encoding": "lut"}),
    ],
)
def test_every_operation(prefix, options):
    steps = [f"{name} r, a, {second}" for name in RESULTS for second in ("b", B)]
    steps += [
        "not r, a",
        "sll r, a, 3",
        "srl r, a, 3",
        "sll r, a, 8",
        "seq r, a, a",
        "sge r, a, a",
        "sle r, a, a",
        "slt r, a, a",
    ]
    source = f"{prefix}read a\n{prefix}read b\n" + "".join(f"{prefix}{step}\nprint r\n" for step in steps)
    expected = [value for value in RESULTS.values() for _ in range(2)] + [0x4A, 0xA8, 0x16, 0, 1, 1, 1, 0]
    assert run(source, [A, B], [A, B], **options) == expected


@pytest.mark.parametrize("target", targets("bin", "lut", schemes=["cggi", "bgv"]))
@pytest.mark.parametrize(("x", "expected"), [(0, 9), (3, 15)])
def test_the_listing(target, x, expected):
    assert run(FIGURE, [x, 2], width=4, **target) == [expected]


@pytest.mark.parametrize("selector", [0, 1])
@pytest.mark.parametrize(
    "select", ["emux r, s, a, b", "mux r, a, b, s", "eseq s, s, 1\nemux r, a, b, s", "eseq s, s, 1\nmux r, s, a, b"]
)
def test_both_orders_of_a_multiplexer(select, selector):
    assert run(f"eread s\neread a\neread b\n{select}\neret r", [selector, A, B]) == [A if selector else B]


def test_loops_memory_and_calls():
    source = """
        pread n                  # how many words
        mov i, 0
    next:
        eread word
        sw word, 300(i)          ; an encrypted word in memory
        add i, i, 1
        slt more, i, n
        cjmp more, next
        mov back, done
        jmp total
    done: div half, n, 2
        cmov half, more, 99
        print half
        cmov half, 1, -1
        print half
        ecret sum, more
        lw never, 7(i)
        ECRET sum, 1
        ret n
    total:
        const sum, 0
        sub i, i, 1
        lw word, 300(i)
        eadd sum, sum, word
        sgt more, i, 0
        cjmp more, 19            // the instruction after `total`
        jmp back"""
    assert run(source, [100, 200, 50, 7, 1, 99], [5]) == [2, 255, (100 + 200 + 50 + 7 + 1) % 256]


def test_wide_words_and_the_circuit_does_not_depend_on_the_private_tape():
    def record(word):
        return execute("eread a\nemul a, a, 0x3\neret a", suffix=".jal", width=100, inputs={"private_tape": [word]})

    assert record(2**99 + 1)["outputs"] == [[2**99 + 3]]
    assert record(0)["circuit"]["hash"] == record(5)["circuit"]["hash"]


def run_file(tmp_path, source, private="5 6", *flags):
    for name, text in {"p.jal": source, "private": private, "public": "2"}.items():
        (tmp_path / name).write_bytes(text.encode())
    tapes = ["--private-tape", tmp_path / "private", "--public-tape", tmp_path / "public"]
    return t2_here("run", tmp_path / "p.jal", "--backend", "plain", *tapes, *flags)


def test_files_as_people_save_them(tmp_path):
    source = (
        "\ufeff// größe\r\n\tEREAD größe\r\neread\u00a0$b\r\n\r\npread k\r\neadd r größe $b\r\nemul r,r,k\r\neret r"
    )
    assert run_file(tmp_path, source, "\ufeff# words\r\n0x5,\r\n\r\n6.0").stdout == "dec(r) = 22\n"


# Each is the second line; @ marks where the caret belongs.
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cjmp @x, 0", "'x' is encrypted, so the server cannot tell where to jump"),
        ("jmp @x", "cannot tell where to jump"),
        ("ecret x, @x", "when to stop"),
        ("cmov y, @x, 1", "choose with emux"),
        ("lw y, 0(@x)", "as an address"),
        ("add y, @x, 1", "write eadd"),
        ("@ediv y, x, 2", "'div' has no encrypted form"),
        ("@ecjmp x, 0", "'cjmp' has no encrypted form"),
        ("@pmux y, x, x, x", "no plaintext form"),
        ("@frob x", "no instruction 'frob'"),
        ("@eadd y, x", "takes 3 operands"),
        ("mov @5, x", "expected a register"),
        ("mov y, @12z", "not an integer"),
        ("lw y, @4(x", "expected an address"),
        ("jmp @nowhere", "'nowhere' is no label"),
        ("jmp @9", "no instruction 9"),
        ("a: @a: ret 0", "already defined"),
        ("a: @jmp a", "may never end"),
        ("a: @pread y\njmp a", "the public tape has only 1 word"),
        ("a: @eread y\njmp a", "the private tape has only 2 words"),
    ],
)
def test_error_is_located(tmp_path, line, message):
    finished = run_file(tmp_path, "eread x\n" + line.replace("@", ""))
    assert (finished.returncode, finished.stdout) == (1, "")
    assert f"p.jal:2:{line.index('@') + 1}: error: " in finished.stderr
    assert message in finished.stderr


@pytest.mark.parametrize(
    ("tape", "message"),
    [("256", "private_tape[0] is 256, outside its range 0..255"), ("1\n2.5", "line 2: '2.5' is not an integer")],
)
def test_a_bad_tape_is_named(tmp_path, tape, message):
    assert message in run_file(tmp_path, "eread x\neret x", tape).stderr


TWO_WORDS = "eread x\neread y\neadd x, x, y\neret x"


@pytest.mark.parametrize(
    ("tape", "message"),
    [
        ("1,000\n2,000\n", "line 1: 1,000 could be one number or several"),
        ('7\n"1,000"\n', "line 2: 1,000 could be one number or several"),
        ("1,200, 2,250", "line 1: 1,200 could be one number or several"),
        ("1 000\n2 000\n", "line 1: 1 000 could be one number or several"),
        ("1\N{NARROW NO-BREAK SPACE}200\n7\n", "could be one number or several"),
        ("7\n1.000\n", "line 2: the point in 1.000 could mark decimals or thousands"),
        ("1.200\n7\n", "line 1: '1.200' is not an integer"),
    ],
)
def test_a_tape_that_could_hold_thousands_is_refused_with_the_fix(tmp_path, tape, message):
    finished = run_file(tmp_path, TWO_WORDS, tape, "-w", "16")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert message in finished.stderr
    assert "write 1000" in finished.stderr or "write 1200" in finished.stderr


@pytest.mark.parametrize(
    ("tape", "width", "is_warned"),
    [
        ("17 200", 16, False),
        ("17, 200", 16, False),
        ("17,200,96", 16, False),
        ("17,200\n3,4", 16, False),
        ("17.0\n200.000", 32, False),
        (",0\n0,17\n1,200\n", 8, False),
        ("17,200", 8, True),
    ],
)
def test_a_tape_whose_marks_are_clear_is_read(tmp_path, tape, width, is_warned):
    finished = run_file(tmp_path, TWO_WORDS, tape, "-w", width)
    assert (finished.stdout, "could" in finished.stderr) == ("dec(x) = 217\n", is_warned)


def run_asm(source, private=(), public=(), **options):
    return values(source, suffix=".asm", inputs={"private_tape": list(private), "public_tape": list(public)}, **options)


COMPARISONS = {
    "cmpe": (0, 1, 0), "cmpeq": (0, 1, 0), "cmpne": (1, 0, 1), "cmpneq": (1, 0, 1), "cmpl": (1, 0, 0),
    "cmplt": (1, 0, 0), "cmple": (1, 1, 0), "cmpleq": (1, 1, 0), "cmpg": (0, 0, 1), "cmpgt": (0, 0, 1),
    "cmpge": (0, 1, 1), "cmpgeq": (0, 1, 1),
}  # fmt: skip


@pytest.mark.parametrize(("prefix", "options"), [("", {}), ("e", {}), ("e", {"backend": "tfhe", "encoding": "lut"})])
def test_every_spelling_of_the_files_that_circulate(prefix, options):
    tape = "sec" if prefix else "pub"
    steps = [f"{name} r, a, {b}" for name in COMPARISONS for b in (6, 5, 4)] + ["mult r, a, b", "slr r, a, 1"]
    source = f"{tape}seek b, 1\n{tape}read t\nmove a, t\n" + "".join(f"{prefix}{step}\nprint r\n" for step in steps)
    expected = [*(truth for row in COMPARISONS.values() for truth in row), 15, 2, 5]
    assert run_asm(source + "answer a\nprint b", [5, 3], [5, 3], width=4, **options) == expected


@pytest.mark.parametrize(
    ("branch", "taken"),
    {
        "beq": [0, 1, 0],
        "bne": [1, 0, 1],
        "blt": [1, 0, 0],
        "ble": [1, 1, 0],
        "bgt": [0, 0, 1],
        "bge": [0, 1, 1],
    }.items(),
)
def test_branches_compare_signed_words(branch, taken):
    source = f"pubread a\n{branch} a, zero, __L1_MAIN__\nanswer 0\n__L1_MAIN__:\nanswer 1"
    assert [run_asm(source, public=[a])[0] for a in (-1, 0, 70000)] == taken


ARRAY_SUM = """
    move a, hp               // an array, after its length
    pubread n
    sw n, 0(a)
    add hp, hp, n
    move i, 0
    la back, __done__
__fill__:
    secread w
    add i, i, 1
    add at, a, i
    sw w, 0(at)
    bne i, n, __fill__
    pubread k
    lw length, 0(a)
    cmpl fits, k, length
    beq fits, zero, __bounds__
    add at, a, k
    lw w, 1(at)
    jr back
__bounds__:
    answer 0xffffffffffffffff
__done__:
    econst c, n              // a constant, from a register
    cmpl small, c, 100
    beq small, zero, __bounds__
    or w, w, c
    ecmpeq s, w, 7
    mux r, s, c, w
    emux r, s, r, 9
    j __end__
    answer 0
__end__:
    answer r"""


@pytest.mark.parametrize(("index", "expected"), [(1, 3), (2, 9), (3, 2**64 - 1)])
def test_the_habits_of_compiled_programs(index, expected):
    assert run_asm(ARRAY_SUM, [1, 4, 8], [3, index]) == [expected]


def test_tapes_beside_the_program_give_way_to_flags_and_a_jal_file_has_none(tmp_path):
    source = "pread k\neread x\nemul x, x, k\neret x"
    for name, text in {
        "p.asm": source,
        "p.jal": source,
        "p.pubtape": "3\n",
        "p.auxtape": "500\r\n",
        "other": "2",
    }.items():
        (tmp_path / name).write_text(text)

    def printed(name, *flags):
        return t2_here("run", tmp_path / name, "--backend", "plain", *flags).stdout

    assert printed("p.asm") == "dec(x) = 1500\n"
    assert printed("p.asm", "--private-tape", tmp_path / "other") == "dec(x) = 6\n"
    assert printed("p.jal") == ""


def test_zero_is_an_ordinary_register_in_a_jal_file():
    source = "mov zero, 5\nret zero"
    assert (run(source), run_asm(source)) == ([5], [0])

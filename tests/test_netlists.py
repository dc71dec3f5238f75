"""Designs as tools write them: with test benches, in Yosys's own cells, as HELM's netlists, and as ISCAS copies."""

import itertools
import re

import pytest

from support import execute, records_in, require, t2_here, values
from t2.bench.matrix import Selection, run_cell
from t2.compiling.verilog import Design
from t2.runtime.runner import Execution

BITS = list(itertools.product((0, 1), repeat=4))
LANES = {"lanes": len(BITS), "inputs": dict(zip("abcd", map(list, zip(*BITS, strict=True)), strict=True))}
# Each cell's pins, which take a, b, c and d in turn, and its function.
CELLS = {
    "BUF": ("A", lambda a, *_: a),
    "NOT": ("A", lambda a, *_: not a),
    "AND": ("AB", lambda a, b, *_: a and b),
    "NAND": ("AB", lambda a, b, *_: not (a and b)),
    "OR": ("AB", lambda a, b, *_: a or b),
    "NOR": ("AB", lambda a, b, *_: not (a or b)),
    "XOR": ("AB", lambda a, b, *_: a != b),
    "XNOR": ("AB", lambda a, b, *_: a == b),
    "ANDNOT": ("AB", lambda a, b, *_: a and not b),
    "ORNOT": ("AB", lambda a, b, *_: a or not b),
    "MUX": ("ABS", lambda a, b, s, _: b if s else a),
    "NMUX": ("ABS", lambda a, b, s, _: not (b if s else a)),
    "AOI3": ("ABC", lambda a, b, c, _: not ((a and b) or c)),
    "OAI3": ("ABC", lambda a, b, c, _: not ((a or b) and c)),
    "AOI4": ("ABCD", lambda a, b, c, d: not ((a and b) or (c and d))),
    "OAI4": ("ABCD", lambda a, b, c, d: not ((a or b) and (c or d))),
}
# The value of each after one cycle from zero.
FLIP_FLOPS = {
    "DFF_P": ("D", lambda d, *_: d),
    "DFF_N": ("D", lambda d, *_: d),
    "DFF_PP0": ("DR", lambda d, r, *_: d and not r),
    "DFF_PN1": ("DR", lambda d, r, *_: d or not r),
    "DFFE_PN": ("DE", lambda d, e, *_: d and not e),
    "DFFE_PP1P": ("DRE", lambda d, r, e, _: r or (d and e)),
    "SDFF_PP1": ("DR", lambda d, r, *_: d or r),
    "SDFFCE_PP1P": ("DRE", lambda d, r, e, _: e and (d or r)),
    "DFFSR_PPP": ("DSR", lambda d, s, r, _: not r and (s or d)),
}


def truth_table(function):
    return [int(function(*bits)) for bits in BITS]


@pytest.mark.parametrize(
    ("cells", "last_pins"), [(CELLS, ".Y(y{})"), (FLIP_FLOPS, ".C(clk), .Q(y{})")], ids=["gates", "flip-flops"]
)
def test_yosys_s_own_cells(cells, last_pins):
    lines = [f"module m(input clk, a, b, c, d, output {', '.join(f'y{i}' for i in range(len(cells)))});"]
    for i, (name, (pins, _)) in enumerate(cells.items()):
        wired = ", ".join(f".{pin}({wire})" for pin, wire in zip(pins, "abcd", strict=False))
        lines.append(f'(* src = "x.v:1" *) \\$_{name}_ _{i}_ ({wired}, {last_pins.format(i)});')
    outputs = execute("\n".join([*lines, "endmodule"]), suffix=".v", **LANES)["outputs"]
    assert outputs == [truth_table(function) for _, function in cells.values()]


BENCH = """
module driver(inout bus, input on); assign bus = on ? 1'b1 : 1'bz; endmodule
module bench;
  reg a = 0; wire y; real when; event done;
  m under_test(a, y);
  initial begin $dumpvars; #5 a = 1; @(y); fork #1 $display("endmodule"); join -> done; $finish; end
endmodule
"""


def test_benches_and_modules_out_of_reach_are_ignored():
    design = "module m(input a, output y); assign y = ~a; endmodule"
    assert values(BENCH + design, suffix=".v", inputs={"a": 0}, design=Design("m")) == [1]
    assert values(design + BENCH.partition("endmodule")[2], suffix=".v", inputs={"a": 1}) == [0]


HELM_GATES = """module m(a, b, c, d, y);
  input a, b, c, d;
  output y[0], y[1], y[2];
  output z;
  wire 07, 8;
  lut g4(0x70, a, b, c, y[0]);
  xnor g3(07, 8, y[1]);
  nand g1(a, b, 07);
  or g2(c, d, 8);
  not g5(d, 9);
  dff g6(9, y[2]);
  lut g7(2, a, b, z);
endmodule"""


def test_helm_s_gates_tables_and_registers():
    def y(a, b, c, d):
        return (a and not (b and c)) + 2 * ((not (a and b)) == (c or d)) + 4 * (not d)

    outputs = execute(HELM_GATES, suffix=".v", design=Design(helm=True), **LANES)["outputs"]
    assert outputs == [truth_table(y), truth_table(lambda a, b, *_: b and not a)]


@pytest.mark.parametrize("encoding", ["lut", "radix"])
def test_helm_s_arithmetic_runs_encrypted(encoding):
    source = """module m(a, b, y); input [7:0] a, b; output [7:0] y; wire t, u, v;
        copy g0(v, y); mult g1(a, b, t); sub g2(t, a, u); add g3(u, 100, v); endmodule"""
    options = {"inputs": {"a": 21, "b": 14}, "design": Design(helm=True), "encoding": encoding}
    assert values(source, backend="tfhe", suffix=".v", **options) == [(21 * 14 - 21 + 100) % 256]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("and g(a, y);", "takes 2 inputs"),
        ("and g(a, 77, y);", "nothing drives '77'"),
        ("lut g(0x1FF, a, a, y);", "not a table of 4 bits"),
        ("assign y = a;", "has no 'assign'"),
        ("not g(a, y); buf h(a, y);", "another driver"),
        ("not g(y, y);", "its own result"),
    ],
)
def test_a_fault_in_a_helm_netlist_is_located(tmp_path, line, message):
    (tmp_path / "n.v").write_text(f"module m(a, y); input a; output y;\n{line}\nendmodule\n")
    finished = t2_here("explain", tmp_path / "n.v", "--helm")
    assert re.search(rf"n\.v:2(:\d+)?: error: .*{message}", finished.stderr), finished.stderr


def shift_register(length):
    """The gates of a circuit with as many flip-flops, each as its output, its kind and its inputs."""
    gates = [(f"G{i}", "DFF", [f"G{i - 1}" if i else "fed"]) for i in range(length)]
    return [
        *gates,
        ("fed", "NAND", ["in.1", "G7", "G9"]),
        ("out", "XOR", ["G0", "G40"]),
        ("end", "NOT", [f"G{length - 1}"]),
    ]


def as_bench(gates):
    lines = [f"{output} = {kind}({', '.join(inputs)})" for output, kind, inputs in gates]
    return "\r\n".join(["\ufeff# 534 D-type flipflops", "INPUT(in.1)", "OUTPUT(out)", "OUTPUT(end)", "", *lines])


def as_verilog(gates):
    lines = [
        f"{kind.lower()} X_{output}({'CK,' * (kind == 'DFF')}{output},{','.join(inputs)});"
        for output, kind, inputs in gates
    ]
    flip_flop = "module dff (CK,Q,D); input CK,D; output Q; trireg NQ,M; nmos N7 (M,D,NCK); endmodule"
    return "\n".join(
        [
            flip_flop,
            "module s(CK,in.1,out,end);\ninput GND,CK,in.1;\noutput out,\n end;\nwire fed;",
            *lines,
            "endmodule",
        ]
    )


S15850 = ("--preset", "dissertation", "--benchmark", "iscas", "--size", "s15850, one cycle", "--encoding", "lut", "-O2")


@pytest.mark.parametrize("form", [as_bench, as_verilog])
def test_the_suite_runs_a_user_s_copy(tmp_path, form):
    require("tfhe")
    (tmp_path / "copy").write_text(form(shift_register(534)))
    finished = t2_here("bench", *S15850, "--copy", tmp_path / "copy", "--out", tmp_path)
    (record,) = records_in(tmp_path / "dissertation.jsonl")
    assert (record["status"], len(record["outputs"])) == ("ok", 2), finished.stderr
    assert record["circuit"]["bootstrap"] > 0


@pytest.mark.parametrize(
    ("gates", "message"),
    [
        (shift_register(50), "it has 50 flip-flops, and s15850 has 534 or 597"),
        (shift_register(534)[:-1], "nothing drives 'end'"),
        ([*shift_register(534), ("out", "NOT", ["G1"])], "'out' has two drivers"),
        ([("out", "MUX", ["G1", "G2", "G3"])], "no port, gate or flip-flop: out = MUX(G1, G2, G3)"),
    ],
)
def test_a_copy_of_something_else_is_refused(tmp_path, gates, message):
    (tmp_path / "copy").write_text(as_bench(gates))
    assert message in t2_here("bench", *S15850, "--copy", tmp_path / "copy", "--out", tmp_path).stderr


def test_without_a_copy_the_cell_says_how_to_give_one():
    record = run_cell(Selection("dissertation", ["iscas"], ["s15850"]).cells()[0], Execution())
    assert (record.status, "--copy FILE" in record.reason) == ("unsupported", True)

"""Verilog designs, against Icarus Verilog and against values worked out by hand."""

import json
import random
import re
from dataclasses import replace

import pytest

from icarus import simulate
from support import compiled, execute, require, t2, t2_here, targets, values
from t2.base.errors import T2Error
from t2.bench.matrix import Selection
from t2.compiling.verilog import Design
from t2.runtime.run import run
from t2.runtime.runner import Execution

ISCAS = {
    cell.top: cell
    for cell in Selection("dissertation", ["iscas"], backends=["tfhe"], encodings=["bin"]).cells()
    if not cell.copy_flip_flops
}
ACCUMULATOR = """module sum(input clk, input [3:0] a, b, output reg [3:0] total, output [1:0] two, output [3:0] same);
  initial total = 1;
  always @(posedge clk) total <= total + a * b;
  assign two = 2, same = a;
endmodule"""


def check_iscas(name, backend, runs, **options):
    """Each lane is one random vector."""
    require(backend)
    cell, draw = ISCAS[name], random.Random(name)
    text = cell.source.read_text().partition("endmodule")[0]
    declared = {
        way: re.findall(r"\w+", " ".join(re.findall(rf"\b{way}\b([^;]*);", text))) for way in ("input", "output")
    }
    clock = next((port for port in declared["input"] if port in ("clk", "clock")), None)
    state = [f"{name}.{'Q' if kind == 'ff' else 'qi'}" for kind, name in re.findall(r"\b(ff|fflopd) (\w+)", text)]
    inputs = {port: [draw.getrandbits(1) for _ in range(runs)] for port in declared["input"] + state if port != clock}

    request = replace(cell.request(), backend=backend, lanes=runs, inputs=inputs, **options)
    outcome = run(request, Execution(threads=2))
    assert outcome.record.status == "ok", outcome.record.reason
    assert outcome.record.circuit.bootstrap >= max(len(state) // 10, 1)
    outputs = [event.text for event in outcome.events]
    assert sorted(outputs) == sorted(declared["output"])
    expected = simulate([cell.source, *request.design.sources], name, inputs, outputs, clock, cell.cycles or 1)
    assert list(map(list, zip(*outcome.record.outputs, strict=True))) == expected


@pytest.mark.sweep(sample="s27")
@pytest.mark.parametrize("name", ISCAS)
def test_every_iscas_circuit_agrees_with_icarus(name):
    assert len(ISCAS) == 15
    check_iscas(name, "plain", 2 if name.startswith("s38") else 16, encoding="lut" if name < "c4" else "bin")


@pytest.mark.sweep(sample="s27-lut")
@pytest.mark.parametrize(("name", "encoding"), [("c432", "bin"), ("c432", "lut"), ("s27", "bin"), ("s27", "lut")])
def test_iscas_circuits_agree_encrypted(name, encoding):
    check_iscas(name, "tfhe", 2 if name == "c432" else 4, encoding=encoding)


def random_design(draw, inputs, count):
    """Registers and outputs, each from a random expression that is never x."""
    names = dict(inputs)

    def declare(kind, name):
        width = draw.choice([1, 2, 3, 5, 8, 13])
        return f"{kind} {draw.choice(['', 'signed'])} [{width - 1}:0] {name}", width

    def leaf():
        name, width = draw.choice(list(names.items()))
        low = draw.randrange(width)
        return draw.choice(
            [
                name,
                name,
                f"{name}[{draw.randrange(low, width)}:{low}]",
                f"4'{draw.choice(['d', 'sd'])}{draw.randrange(16)}",
            ]
        )

    def expression(depth):
        if depth == 0:
            return leaf()
        a, b, c = (expression(draw.randrange(depth)) for _ in range(3))
        operator = draw.choice(
            ["+", "-", "*", "&", "|", "^", "~^", "<", "<=", ">", ">=", "==", "!=", "===", "&&", "||"]
        )
        return draw.choice(
            [
                *[f"({a} {operator} {b})"] * 6,
                # In braces, since Icarus 11 can sign-extend a count, which the standard has unsigned.
                f"({a} {draw.choice(['<<', '>>', '>>>', '<<<'])} {{{leaf()}}})",
                f"({a} {draw.choice('/%')} {draw.choice(['$signed', ''])}({{{b}, 1'b1}}))",
                f"({draw.choice(['-', '~', '!', '&', '|', '^', '~^', '~&'])}{a})",
                f"({a} ? {b} : {c})",
                f"{{{a}, {{2{{{leaf()}}}}}}}",
                f"{draw.choice(['$signed', '$unsigned'])}({a})",
                f"wide[{{{a}}} % 3'd5 +: 3]",
            ]
        )

    ports = [f"input {'signed' * (name == 'c')} [{width - 1}:0] {name}" for name, width in inputs.items()]
    body = ["wire [7:0] wide = {a, b};"]
    for i in range(3):
        declaration, names[f"r{i}"] = declare("reg", f"r{i}")
        body.append(f"{declaration} = {draw.randrange(2)};")
    for i in range(3):
        cases = f"0: r{i} <= {expression(2)}; 1, 2: r{i} <= {expression(1)}; 5: if ({leaf()}) r{i} <= {leaf()};"
        body.append(f"always @(posedge clk) case ({{{leaf()}}}) {cases} default: r{i} <= {expression(2)}; endcase")
    ports += [declare("output", f"y{i}")[0] for i in range(count)]
    body += [f"assign y{i} = {expression(3)};" for i in range(count)]
    return "\n".join([f"module random(input clk, {', '.join(ports)});", *body, "endmodule"])


@pytest.mark.sweep(sample="0")
@pytest.mark.parametrize("seed", range(8))
def test_random_designs_agree_with_icarus(tmp_path, seed):
    draw, widths, runs = random.Random(seed), {"a": 3, "b": 6, "c": 4}, 4
    source = random_design(draw, widths, 24)
    (tmp_path / "random.v").write_text(source)
    inputs = {
        name: [draw.getrandbits(width) - 8 * (name == "c") for _ in range(runs)] for name, width in widths.items()
    }
    expected = simulate([tmp_path / "random.v"], "random", inputs, [f"y{i}" for i in range(24)], "clk", 3)
    options = {"encoding": ("bin", "radix", "lut", "radix")[seed % 4], "optimisation": 2 * (seed % 8 >= 2)}
    outputs = execute(source, suffix=".v", inputs=inputs, lanes=runs, design=Design(cycles=3), **options)["outputs"]
    assert list(map(list, zip(*outputs, strict=True))) == expected, source


@pytest.mark.parametrize("target", targets("bin", "lut", "bridged", "radix"))
def test_a_sequential_design_runs_in_every_encoding_of_words(target):
    options = {"inputs": {"a": 3, "b": 7}, "design": Design("sum", 2), "insecure": target["scheme"] == "ckks"}
    assert values(ACCUMULATOR, suffix=".v", **target, **options) == [(1 + 2 * 21) % 16, 2, 3]


def test_powers_agree_with_icarus(tmp_path):
    powers = ["a ** 2", "a ** 5", "a ** b", "3 ** b", "c ** b", "c ** d", "(c | 4'sd1) ** d", "a ** 0"]
    outputs = [f"y{i}" for i in range(len(powers))]
    # Zero to a negative power is x.
    body = "wire signed [3:0] c = a == 0 ? 1 : a; wire signed [2:0] d = b;"
    body += "".join(f"assign {name} = {power};" for name, power in zip(outputs, powers, strict=True))
    source = f"module m(input [3:0] a, input [2:0] b, output [9:0] {', '.join(outputs)}); {body} endmodule"
    (tmp_path / "m.v").write_text(source)
    inputs = {"a": [i // 8 for i in range(128)], "b": [i % 8 for i in range(128)]}
    found = execute(source, suffix=".v", inputs=inputs, lanes=128)["outputs"]
    assert list(map(list, zip(*found, strict=True))) == simulate([tmp_path / "m.v"], "m", inputs, outputs)


def test_the_gpu_gets_a_circuit_with_one_table_for_each_rotation():
    circuit = compiled(ACCUMULATOR, "tfhe", ".v", device="gpu", design=Design(cycles=2))["circuit"]
    assert circuit["bootstrap"] == circuit["tables"] > 0


def test_logic_that_does_not_change_is_evaluated_once():
    source = """module m(input clk, input [7:0] a, b, output reg [7:0] q);
        always @(posedge clk) q <= q << 1 ^ a * b;
    endmodule"""
    one, two, three = (
        compiled(source, suffix=".v", optimisation=0, design=Design(cycles=cycles))["circuit"]["bootstrap"]
        for cycles in (1, 2, 3)
    )
    assert one > 100
    # Only the XOR gates are repeated, and the top bit of an earlier cycle is shifted out.
    assert (two - one, three - two) == (7, 6)


@pytest.mark.parametrize(
    ("body", "options", "expected"),
    [
        ("wire [4:0] c = {a & c[3:0] | 4'b0001, 1'b0}; assign y = c[4:1];", {}, 0b0011),
        ("reg [3:0] q; always @(posedge clk or posedge a[2]) if (a[2]) q <= 9; else q <= q + a; assign y = q;", {}, 1),
        ("reg [3:0] q; always @(posedge clk or posedge a[0]) if (a[0]) q <= 9; else q <= q + a; assign y = q;", {}, 9),
        ("reg [3:0] p, q; always @(posedge clk) p <= q + a; always @(negedge clk) q <= p + 1; assign y = q;", {}, 4),
        ("reg [3:0] m[0:3]; always @(posedge clk) m[a[1:0]] <= m[a[1:0]] + 2; assign y = m[3] + m[0];", {}, 6),
        ("reg [3:0] q; always @(posedge clk) q <= 5; assign y = q;", {}, 5),
        ("reg [3:0] q; always @(posedge clk) q <= 2 * q + a; assign y = q;", {"each_cycle": ["a"]}, 4 + 0 + 3),
        ("reg [3:0] q; always @(posedge clk) q <= q + a; assign y = q;", {"public_ports": ["a"]}, 9 * 1 + 8),
        (
            "integer i, n; always @* begin n = 0; for (i = 0; i < 4; i = i + 1) n = n + a[i]; end assign y = n;",
            {},
            3,
        ),
    ],
)
def test_constructs(body, options, expected):
    source = f"module m(input clk, input [3:0] a, output [3:0] y); {body} endmodule"
    inputs = {"a": [1, 0, 3] if "each_cycle" in options else 11}
    assert values(source, suffix=".v", inputs=inputs, design=Design(cycles=3, **options)) == [expected % 16]


def test_registers_may_start_from_secrets():
    source = """module part(input clk, reset, output reg [3:0] n);
      initial n = 1;
      always @(posedge clk or posedge reset) if (reset) n <= 0; else n <= n + 1;
    endmodule
    module m(input clk, reset, output [3:0] y, z);
      reg [3:0] same = 0, words[0:1];
      part inner(clk, reset, y);
      always @(posedge clk) begin same <= same; words[y[0]] <= 0; end
      assign z = same + words[0] + words[1];
    endmodule"""
    inputs = {"reset": 0, "inner.n": 7, "same": 2, "words[0]": 4, "words[1]": 8}
    assert values(source, suffix=".v", inputs=inputs, design=Design(cycles=1, secret_state=True)) == [8, 6]


def test_files_and_names_as_people_have_them(tmp_path):
    folder = tmp_path / 'my "designs"; $HOME=é: *' / "rtl"
    folder.mkdir(parents=True)
    (folder.parent / "sizes.vh").write_text("`define STEP 3\n")
    (folder / "table.hex").write_text("7 8 9 a\n")
    (tmp_path / "half.sv").write_text(
        "module half(input logic [3:0] x, output logic [3:0] h); always_comb h = x / 2; endmodule"
    )
    (folder / "my design.V").write_bytes(
        '\ufeff// größe\r\n`include "../sizes.vh"\r\nmodule top #(parameter N = 1) (z, \\a;b , x, y);\r\n'
        "\tinput [3:0] x; input \\a;b ; output signed [7:0] z; output [3:0] y; reg [3:0] t[0:3];\r\n"
        'initial $readmemh("table.hex", t); half h(x, y); assign z = N * `STEP - t[\\a;b ];\r\nendmodule'.encode()
    )
    (tmp_path / "in.json").write_text(json.dumps({"x": 9, "a;b": 1}))
    flags = ["--source", tmp_path / "half.sv", "-D", "N=-2", "--input", tmp_path / "in.json", "--backend", "plain"]
    finished = t2("run", folder / "my design.V", *flags)
    assert finished.stdout == "dec(z) = -14\ndec(y) = 4\n", finished.stderr


@pytest.mark.parametrize(
    ("body", "flags", "message"),
    [
        ("assign y = a +;", [], r"d\.v:2: error: syntax error.*\n    2 \| assign y = a \+;"),
        ("reg l; always @* if (a) l = b; assign y = l;", [], r"d\.v:2:\d+: error: this makes a latch"),
        ("assign y = ~(y & a);", [], r"d\.v:2:\d+: error: this logic depends on its own result"),
        ("assign y = a & b; assign y = a ^ b;", [], "drivers"),
        ("reg q; always @(posedge (a & b)) q <= ~q; assign y = q;", [], r"d\.v:2:\d+: error: the clock is public"),
        ("reg q; always @(posedge a) q <= b; assign y = q ^ a;", [], "uses the clock as data"),
        ("missing m(a, y);", [], r"d\.v:2: error: there is no module 'missing'(.|\n)*--source FILE"),
        ("assign y = a ? b : 1'bz;", [], r"d\.v:2: error: a tri-state has no encrypted form"),
        ("always @* y = a;", [], r"d\.v:2: error: 'y' is a wire"),
        ("reg q; always @(posedge a or posedge b) q <= 1; assign y = q;", [], r"d\.v:2: error: .* several edges"),
        ("assign y = a; endmodule module other(input a);", [], "name the top module with --top; there are d, other"),
        ("assign y = a;", ["--top", "e"], "not found"),
        ("assign y = a;", ["--top", "d; write_json x"], "is not a module's name"),
        ("assign y = a;", ["-D", "N=1; write_json x"], "must give a parameter an integer"),
        ("assign y = a;", ["-D", "N=1"], "`N`"),
        ("assign y = a;", ["--public", "y"], "no input port named 'y'"),
        ("assign y = a;", ["--encoding", "int"], "work on words"),
        ("assign y = a;", ["--cycles", "2000000000"], "--limit steps"),
        ("reg m[0:99999999]; assign y = m[{a, b}];", [], "the memory 'm' exceeds the limit of 16777216 elements"),
        ("integer i; initial for (i = 0; i >= 0; i = i) ; assign y = a;", ["--yosys-seconds", "1"], "--yosys-seconds"),
    ],
)
def test_refusal_names_its_cause(tmp_path, body, flags, message):
    (tmp_path / "d.v").write_text(f"module d(input a, b, output y);\n{body}\nendmodule\n")
    finished = t2_here("explain", tmp_path / "d.v", *flags)
    assert finished.returncode == 1
    assert re.search(message, finished.stderr), finished.stderr


def test_the_limit_on_a_port_s_width_holds_before_synthesis_and_can_be_raised():
    source = "module m #(parameter W = 1) (input [W-1:0] a, b, output y); assign y = a < b; endmodule"
    with pytest.raises(T2Error, match=r"the port '[ab]' exceeds the limit of 1024 bits; .* --limit width=N"):
        compiled(source, suffix=".v", defines=["W=1000000"])
    for options in ({"defines": ["W=1024"]}, {"defines": ["W=1025"], "limits": ["width=1025"]}):
        assert compiled(source, suffix=".v", optimisation=0, **options)["circuit"]["bootstrap"] > 1024

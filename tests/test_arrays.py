"""Operators and builtins on whole arrays, against NumPy. programs/arrays.t2 has an example of each."""

import re

import numpy as np
import pytest

from random_arrays import RandomArrays, conv2d
from support import compiled, program, t2_here, targets, values
from t2.base.errors import T2Error


def check_random(seed, steps, **options):
    real = options["encoding"] == "fp"
    drawn = RandomArrays(seed, real=real, steps=steps)
    expected = drawn.result.array.ravel().tolist()
    if real:
        expected = pytest.approx(expected, rel=0, abs=2**-16 * max(drawn.result.bound, 1))
        options["precision"] = 16
    assert values(drawn.source, inputs=drawn.inputs, **options) == expected, drawn.source


@pytest.mark.parametrize("encoding", ["int", "fp"])
@pytest.mark.parametrize("level", [0, 2])
def test_random_programs_agree_with_numpy_in_the_clear(encoding, level):
    for seed in range(100 * level, 100 * level + 25):
        check_random(seed, 4, encoding=encoding, optimisation=level)


@pytest.mark.parametrize("options", targets("int", "fp", plain=False))
def test_random_programs_agree_with_numpy_encrypted(options):
    for seed in range(1000, 1003):
        check_random(seed, 3, **options)


@pytest.mark.slow
@pytest.mark.parametrize("options", targets("int", "fp", plain=False))
def test_more_random_programs_agree_with_numpy_encrypted(options):
    for seed in range(2000, 2015):
        check_random(seed, 4, **options)


def test_a_convolution_takes_a_batch_and_has_pytorchs_defaults():
    rng = np.random.default_rng(1)
    x, w = rng.integers(0, 4, (2, 3, 4, 5)), rng.integers(-3, 4, (2, 3, 2, 3))
    declared = "input EncInt x[2][3][4][5] in 0..3; input int w[2][3][2][3];"
    source = program("print(conv2d(x, w)); print(conv2d(x, w, 2));", declared)
    expected = [*conv2d(x, w, 1, 0).flat, *conv2d(x, w, 2, 0).flat]
    assert values(source, inputs={"x": x.tolist(), "w": w.tolist()}) == expected


@pytest.mark.parametrize(
    ("backend", "encoding", "scheme"),
    [("tfhe", "bin", "cggi"), ("tfhe", "lut", "cggi"), ("plain", "radix", "cggi"), ("plain", "bridged", "bfv")],
)
def test_sums_of_narrow_words_do_not_wrap(backend, encoding, scheme):
    sums = ("sum(u)", "sum(s)", "sum(u > 5)", "mean(u)", "mean(s)", "sum((EncBool) u)")
    body = " ".join(f"print({text});" for text in sums)
    source = program(body, "input EncUint<3> u[9]; input EncSint<2> s[4];")
    inputs = {"u": [7] * 8 + [6], "s": [-2, -2, -2, -1]}
    assert values(source, backend=backend, encoding=encoding, scheme=scheme, inputs=inputs) == [62, -7, 9, 6, -1, 8]


def test_a_sum_of_enc_ints_that_may_wrap_is_warned_of(tmp_path):
    (tmp_path / "p.t2").write_text(program("print(mean(x));", "input EncInt x[3] in 0..100;"))
    assert "a value divided here may be 300" in t2_here("explain", tmp_path / "p.t2", "-w", 8).stderr
    assert t2_here("explain", tmp_path / "p.t2", "-w", 9).stderr == ""


def test_lanes_are_summed_in_each_element():
    source = program("print(sum_lanes(x * 2));", "input EncInt x[2] in 0..9;")
    assert values(source, lanes=4, inputs={"x": [[1, 2, 3, 4], [5, 0, 0, 0]]}) == [20, 10]


def test_a_programs_own_function_hides_a_builtin():
    assert values(program("int a[2] = {3, 4}; print(sum(a));", "int sum(int a[]) { return a[0]; }")) == [3]


def test_builtins_cost_what_their_loops_do():
    declared = "input EncDouble x[2][9][9] in 0..1; input double k[3][2][3][3], w[4][75];"
    builtins = "EncDouble f[] = reshape(conv2d(x, k, 2, 1), -1); print(matmul(w, f * f));"
    loops = """EncDouble f[75], y[4];
      for (int o = 0; o < 3; o++) for (int i = 0; i < 5; i++) for (int j = 0; j < 5; j++)
        for (int c = 0; c < 2; c++) for (int u = 0; u < 3; u++) for (int v = 0; v < 3; v++) {
          int row = 2 * i + u - 1, column = 2 * j + v - 1;
          if (row >= 0 && row < 9 && column >= 0 && column < 9)
            f[25 * o + 5 * i + j] += x[c][row][column] * k[o][c][u][v];
        }
      for (int j = 0; j < 75; j++) for (int i = 0; i < 4; i++) y[i] += w[i][j] * (f[j] * f[j]);
      print(y);"""
    rng = np.random.default_rng(2)
    shapes = {"x": (2, 9, 9), "k": (3, 2, 3, 3), "w": (4, 75)}
    inputs = {name: rng.uniform(0, 1, shape).tolist() for name, shape in shapes.items()}
    first, second = (compiled(program(body, declared), "seal", inputs=inputs)["circuit"] for body in (builtins, loops))
    assert first["rotate"] > 0
    assert 1 / 1.2 <= first["predicted_seconds"] / second["predicted_seconds"] <= 1.2


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("print(m + v);", "shapes 2 x 3 and 4 do not fit together"),
        ("print(v > 0 ? m : 0);", "shapes 4 and 2 x 3 do not fit together"),
        ("EncInt a[1][3]; a += m;", "shape 2 x 3 cannot be assigned to one of shape 1 x 3"),
        ("EncInt a[][2] = m;", "shape 2 x 3 cannot be assigned to one of shape 2 x 2"),
        ("EncInt s; s += v;", r"cannot convert EncInt\[\] to EncInt"),
        ("EncInt a[6] = m;", "reshape gives an array other axes"),
        ("print(matmul(m, v));", "cannot multiply shapes 2 x 3 and 4"),
        ("print(matmul(m, m));", r"would fit with transpose\(\) around the second"),
        ("print(matmul(new int[2][1][1], new int[3][1][1]));", "the axes before the last two"),
        ("print(matmul(m, 2));", "needs an array here, not int"),
        ("print(matmul(m, new double[3]));", "reals need --encoding fp"),
        ("print(reshape(m, 4, -1));", "shape 2 x 3 has 6 elements, which do not fill shape 4 x -1"),
        ("print(reshape(m, 0, -1));", "do not fill"),
        ("print(reshape(new int[0], 4294967296, 4294967296));", "do not fill"),
        ("print(reshape(m, -1, -1));", "except for one -1"),
        ("print(reshape(m));", "takes 2 or more arguments, not 1"),
        ("print(sum(m, 2));", "shape 2 x 3 has no axis 2"),
        ("print(sum(m, v[0]));", "an axis must be a public int"),
        ("print(sum(m, 0, 1));", "takes 1 to 2 arguments, not 3"),
        ("print(sum(v[0]));", "sum_lanes adds the lanes"),
        ("print(mean(v));", "divides, which the int encoding cannot do"),
        ("print(mean(new int[0]));", "a mean of no elements"),
        ("print(conv2d(m, k));", r"needs an image \[C\]\[H\]\[W\]"),
        ("print(conv2d(reshape(v, 2, 1, 2), k));", "kernels of shape 1 x 1 x 3 x 3 to an image of shape 2 x 1 x 2"),
        ("print(conv2d(reshape(m, 1, 2, 3), k));", "larger than the image with its padding"),
        ("print(conv2d(reshape(m, 1, 2, 3), k, 0, 1));", "the stride must be at least 1, not 0"),
        ("print(conv2d(reshape(m, 1, 2, 3), k, 1, -1));", "the padding must be at least 0, not -1"),
        ("print(conv2d(reshape(m, 1, 2, 3), k, 1, 1 << 62));", "the padding exceeds the limit"),
        ("print(avg_pool(k, 4));", "a window of 4 x 4 does not fit in shape 1 x 1 x 3 x 3"),
        ("print(new int[9999][1] + new int[9999]);", "limit of 16777216 elements"),
        ("int a[4000][4000]; print(sum(matmul(a, a)));", "limit of 200000000 unrolling steps"),
    ],
)
def test_what_does_not_fit_is_refused_with_the_cause(body, message):
    with pytest.raises(T2Error) as refusal:
        compiled(program(f"EncInt m[2][3], v[4]; int k[1][1][3][3]; {body}"))
    assert re.search(message, refusal.value.shown)

"""The compiler's own work and memory. They are bounded by counts, so nothing here is timed."""

import json
import subprocess

import numpy as np
import pytest

from support import ROOT, compiled, program, t2_here, values
from t2.base.errors import T2Error
from t2.base.machine import installed_program
from t2.base.process import Limits
from t2.compiling.request import Request
from t2.compiling.t2c import compile_program
from t2.toolchain.catalogue import all_backends

GIGABYTE = 10**9
NETWORK = """
input EncInt x[64] in 0..16;
input int w1[16][64], b1[16], w2[10][16], b2[10];
int main(void) {
  EncInt h[16];
  for (int j = 0; j < 16; j++) {
    EncInt s = b1[j];
    for (int i = 0; i < 64; i++) s += w1[j][i] * x[i];
    h[j] = max(s, 0);
  }
  for (int k = 0; k < 10; k++) { EncInt s = b2[k]; for (int j = 0; j < 16; j++) s += w2[k][j] * h[j]; print(s); }
  return 0;
}
"""
DOT = program(
    "EncInt s; for (int i = 0; i < 900; i++) s += a[i] * b[i]; print(s);",
    "input EncInt a[900] in 0..9, b[900] in 0..9;",
)


def compiled_in_a_gigabyte(tmp_path, source, **options):
    (tmp_path / "p.t2").write_text(source)
    return compile_program(
        Request(tmp_path / "p.t2", "seal", **options), tmp_path, limits=Limits(memory=GIGABYTE)
    ).client_json()


@pytest.mark.slow
def test_a_quantised_network_compiles_in_a_gigabyte(tmp_path):
    inputs = json.loads((ROOT / "tests" / "programs" / "quantised_network.json").read_text())
    assert compiled_in_a_gigabyte(tmp_path, NETWORK, inputs=inputs)["circuit"]["output_ciphertexts"] <= 10


def test_products_in_lanes_compile_in_a_gigabyte_and_are_right(tmp_path):
    source = program("for (int i = 0; i < 9; i++) print_batched(a[i] * b[i], 12);", "input EncInt a[9], b[9];")
    options = {"encoding": "bridged", "width": 12, "lanes": 12}
    assert compiled_in_a_gigabyte(tmp_path, source, **options)["circuit"]["mul"] <= 9
    a, b = np.random.default_rng(0).integers(0, 4096, (2, 9, 12))
    inputs = {"a": a.tolist(), "b": b.tolist()}
    assert values(source, backend="seal", inputs=inputs, **options) == np.ravel(a * b % 4096).tolist()


def test_a_search_that_is_cut_short_says_so_and_is_still_right(tmp_path):
    assert "untried_layouts" not in compiled(DOT, "seal")["circuit"]
    (tmp_path / "p.t2").write_text(DOT)
    assert "--limit search=N" in t2_here("explain", tmp_path / "p.t2", "--limit", "search=1").stdout
    assert values(DOT, limits=["search=1"], inputs={"a": [2] * 900, "b": [3] * 900}) == [5400]


def test_an_array_that_is_only_read_is_not_copied():
    source = program(
        "EncInt s; for (int i = 0; i < N; i++) s += at(a, i); print(s);",
        "const int N = 100000; input EncInt a[N] in 0..1; EncInt at(EncInt v[N], int i) { return v[i]; }",
    )
    assert values(source, backend="seal", inputs={"a": [1, 0, 0, 1] * 25_000}) == [50_000]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("int b[2] = a; b[0] = 9; print(a); print(b);", [1, 2, 9, 2]),
        ("int b[2] = a; a[0] = 9; print(a); print(b);", [9, 2, 1, 2]),
        ("print(spoil(a)); print(a);", [9, 1, 2]),
        ("print(change_then_read(a)); print(a);", [1, 9, 2]),
        ("int m[2][2]; m[0] = a; m[1] = m[0]; m[1][1] = 9; print(m); print(a);", [1, 2, 1, 9, 1, 2]),
        (
            "EncInt v[2] = {x, x}; EncInt w[2] = v; if (x == 1) w[0] = 7; else v[1] = 8; print(v); print(w);",
            [1, 1, 7, 1],
        ),
        ("EncInt v[2] = {x, x}; EncInt w[2] = v; w[x] = 7; print(v); print(w);", [1, 1, 1, 7]),
    ],
)
def test_a_write_to_one_copy_leaves_the_others(body, expected):
    declarations = """input EncInt x in 0..1; int a[2] = {1, 2};
        int spoil(int v[2]) { v[0] = 9; return v[0]; }
        int change_then_read(int v[2]) { a[0] = 9; return v[0]; }"""
    assert values(program(body, declarations), inputs={"x": 1}) == expected


def test_many_large_arrays_are_refused_in_a_gigabyte(tmp_path):
    source = program(
        "print(f(200));", "int f(int n) { int a[16000000]; if (n == 0) return 0; return f(n - 1) + a[0]; }"
    )
    with pytest.raises(T2Error, match="elements in all arrays together"):
        compiled_in_a_gigabyte(tmp_path, source)


def test_arrays_that_have_ended_do_not_count_as_live():
    source = program("int n; for (int i = 0; i < 50; i++) { int a[100]; a[i] = 1; n += a[i]; } print(n);")
    assert values(source, limits=["live=200"]) == [50]


def test_the_compiler_names_each_stage_for_the_progress_line(tmp_path):
    (tmp_path / "p.t2").write_text(DOT)
    flags = ["--progress", "--capabilities", all_backends()["seal"].capabilities_file, "-o", tmp_path]
    stages = subprocess.check_output([installed_program("t2", "t2c"), tmp_path / "p.t2", *flags], text=True)
    assert stages.startswith("finding the arrays\nunrolling the program\n")
    assert json.loads((tmp_path / "client.json").read_text())["circuit"]["layout"]["kind"] in stages

"""Operation counts, which stand in here for the times that the benchmarks measure."""

import math

import numpy as np
import pytest

from support import compiled, execute, program, require, source_of, targets
from t2.bench.matrix import Selection, run_cell
from t2.runtime.runner import Execution


def counts(benchmark, **options):
    return compiled(source_of(benchmark), "seal", **options)["circuit"]


@pytest.mark.parametrize(
    ("benchmark", "products", "rotations"), [("euclidean_distance", 64, 6), ("matrix_product", 4096, 4)]
)
def test_baseline_does_every_product_and_packing_does_one(benchmark, products, rotations):
    baseline, lazy, packed = (counts(benchmark, optimisation=level) for level in (0, 1, 2))
    assert (baseline["mul"], baseline["relin"], baseline["rotate"]) == (products, products, 0)
    assert (lazy["mul"], lazy["relin"]) == (products, 0)
    assert packed["mul"] <= 2
    assert packed["rotate"] <= rotations


@pytest.mark.parametrize("target", targets("int", "fp"))
def test_two_layers_of_odd_sizes_with_public_weights(target):
    source = program(
        """EncInt hidden[13], out[3];
        for (int i = 0; i < 13; i++) { for (int j = 0; j < 301; j++) hidden[i] += w[i][j] * x[j]; hidden[i] += i; }
        for (int k = 0; k < 3; k++) for (int i = 0; i < 13; i++) out[k] += (k - i) * (hidden[i] * hidden[i]);
        print(out);""",
        "input EncInt x[301] in 0..7; input int w[13][301];",
    )
    random = np.random.default_rng(1)
    x, w = random.integers(0, 8, 301), random.integers(-2, 3, (13, 301))
    record = execute(source, inputs={"x": x.tolist(), "w": w.tolist()}, **target)
    expected = np.subtract.outer(range(3), range(13)) @ (w @ x + np.arange(13)) ** 2
    assert record["outputs"][0] == pytest.approx(expected, abs=5 if target["encoding"] == "fp" else 0)
    assert record["circuit"]["input_ciphertexts"] < 301 / 3


@pytest.mark.parametrize("target", targets("int", "fp"))
def test_more_elements_than_slots(target):
    source = program(
        "EncInt y[9000], s; for (int i = 0; i < 9000; i++) { y[i] = x[i] * x[i] + 1;"
        "s += x[i] * x[8999 - i]; } print(y); print(s);",
        "input EncInt x[9000] in 0..3;",
    )
    x = np.arange(9000) % 7 % 4
    record = execute(source, inputs={"x": x.tolist()}, **target)
    assert np.round(record["outputs"][0]).tolist() == (x * x + 1).tolist()
    assert round(record["outputs"][1][0]) == x @ x[::-1]
    assert record["circuit"]["mul"] <= 3 * math.ceil(2 * 9000 / record["params"]["slots"])


@pytest.mark.parametrize("target", targets("fp"))
def test_unused_slots_cannot_overflow(target):
    source = program(
        "EncDouble s; for (int i = 0; i < 37; i++) { EncDouble d = x[i] - 1000;d *= d; d *= d; s += d * d; } print(s);",
        "input EncDouble x[37] in 999..1001;",
    )
    assert execute(source, inputs={"x": [999.0] * 37}, **target)["outputs"] == [[pytest.approx(37, abs=1e-4)]]


@pytest.mark.sweep(sample="seal-fp")
@pytest.mark.parametrize("target", targets("int", "fp"))
def test_a_dense_layer_between_squares_goes_by_diagonals(target):
    source = program(
        """EncInt v[48] = x;
        for (int layer = 0; layer < 2; layer++) {
          EncInt next[48];
          for (int i = 0; i < 48; i++) for (int j = 0; j < 48; j++) next[i] += w[layer][i][j] * (v[j] * v[j]);
          v = next;
        }
        for (int i = 0; i < 48; i++) print(v[i] * v[i]);""",
        "input EncInt x[48] in 0..1; input int w[2][48][48];",
    )
    random = np.random.default_rng(2)
    x, w = random.integers(0, 2, 48), random.integers(-1, 2, (2, 48, 48))
    record = execute(source, inputs={"x": x.tolist(), "w": w.tolist()}, precision=8, **target)
    expected = (w[1] @ (w[0] @ x) ** 2) ** 2
    # The contract allows 2^-precision of an output's largest possible size, which is at least what this input gives.
    allowed = 2**-8 * expected.max() if target["encoding"] == "fp" else 0
    assert np.ravel(record["outputs"]) == pytest.approx(expected, rel=0, abs=allowed)
    # In BGV, HElib's rotations are so dear that its client sends six shifted copies, and each copy is squared.
    assert record["circuit"]["mul"] == (8 if (target["backend"], target["scheme"]) == ("helib", "bgv") else 3)
    assert record["circuit"]["rotate"] <= 2 * 15


@pytest.mark.parametrize("target", targets("int", "fp"))
def test_a_stencil_over_products_takes_at_most_two_dear_steps_for_each_neighbour(target):
    source = program(
        """EncInt y[30][30], z[28][28];
        for (int i = 0; i < 30; i++) for (int j = 0; j < 30; j++) y[i][j] = x[i][j] * x[i][j] * x[j][i];
        for (int i = 0; i < 28; i++) for (int j = 0; j < 28; j++)
          for (int a = 0; a < 3; a++) for (int b = 0; b < 3; b++) z[i][j] += (a + 2 * b + 1) * y[i + a][j + b];
        print(z);""",
        "input EncInt x[30][30] in 0..3;",
    )
    x = np.random.default_rng(3).integers(0, 4, (30, 30))
    record = execute(source, inputs={"x": x.tolist()}, **target)
    expected = sum((a + 2 * b + 1) * (x * x * x.T)[a : a + 28, b : b + 28] for a in range(3) for b in range(3))
    assert np.round(record["outputs"][0]).tolist() == expected.ravel().tolist()
    # A neighbour is rotated into place, or its two products are made again.
    assert record["circuit"]["mul"] + record["circuit"]["rotate"] <= 2 * 9


def test_a_program_with_few_lanes_is_packed_again():
    source = program(
        "EncInt s; for (int i = 0; i < 32; i++) s += x[i] * x[i]; print_batched(s, 3);", "input EncInt x[32] in 0..3;"
    )
    x = np.arange(96).reshape(32, 3) % 4
    record = execute(source, "seal", inputs={"x": x.tolist()}, lanes=3)
    assert (record["outputs"], record["circuit"]["mul"]) == ([(x * x).sum(axis=0).tolist()], 1)


def test_bits_are_packed_too():
    source = program("for (int i = 0; i < 50; i++) print(a[i] + b[i]);", "input EncInt a[50], b[50];")
    record = execute(source, "seal", width=6, inputs={"a": list(range(50)), "b": [31] * 50})
    assert record["outputs"] == [[(a + 31) % 64] for a in range(50)]
    assert record["circuit"]["mul"] < 50


def test_the_scalar_form_stays_where_packing_loses():
    source = program("print(x * y + 1);", "input EncInt x in 0..3, y in 0..3;")
    assert compiled(source, "seal")["circuit"]["layout"]["kind"] == "one value in each ciphertext"


def test_shared_work_is_not_repeated_exponentially():
    source = program(
        "EncInt v[8] = x; for (int r = 0; r < 12; r++) { EncInt n[8];"
        "for (int i = 0; i < 8; i++) n[i] = v[i] * v[(i * 3 + r) % 8] + v[(i + 1) % 8]; v = n; } print(v);",
        "input EncInt x[8];",
    )
    record = execute(source, inputs={"x": list(range(8))}, plain_modulus=65537)
    assert record["circuit"]["mul"] <= 8 * 12


@pytest.mark.parametrize("target", targets("int", "fp", "bin", schemes=["bfv", "ckks", "cggi"]))
@pytest.mark.parametrize("lanes", [4, 5])
def test_cyclic_lanes(target, lanes):
    source = program(
        f"EncInt y = x; rotate_left(y, {lanes + 1}); print_batched(y, {lanes}); print_batched(sum_lanes(y + k), 2);",
        "input EncInt x in 0..3, k in 0..1;",
    )
    x = [1, 0, 2, 3, 1][:lanes]
    width = 4 if target["encoding"] == "bin" else None
    outputs = execute(source, inputs={"x": x, "k": 1}, lanes=lanes, width=width, **target)["outputs"]
    assert [np.round(output).tolist() for output in outputs] == [x[1:] + x[:1], [sum(x) + lanes] * 2]


@pytest.mark.parametrize("target", targets("int", "fp"))
def test_a_rotation_longer_than_any_ring(target):
    source = program(
        "EncInt x = {1, 2}, far = x; rotate_right(far, 1048576); far += x;"
        "rotate_left(far, 1048576); print_batched(far + x, 3);"
    )
    assert np.round(execute(source, **target)["outputs"]).tolist() == [[2, 4, 0]]


@pytest.mark.parametrize("optimisation", [0, 2])
def test_lanes_are_separated_where_the_modulus_has_slots_only_in_too_small_a_ring(optimisation):
    source = program("print_batched(x * x * x * x, 2);", "input EncInt x;")
    options = {"lanes": 2, "plain_modulus": 12289, "optimisation": optimisation}
    assert execute(source, "seal", inputs={"x": [2, 3]}, **options)["outputs"] == [[16, 81]]


def test_a_packing_is_planned_though_another_has_as_many_operations_and_as_much_work():
    """Two packings of this distance tie on both counts, and the second is the cheaper once it is planned."""
    require("seal")
    (cell,) = Selection("quick", ["relational_manhattan"], ["8"], ["seal"], ["int"], ["bgv"]).cells()
    circuit = run_cell(cell, Execution()).circuit
    assert circuit.layout.kind == "packed in stages, joined by diagonals"

"""Operation counts, which stand in here for the times that the benchmarks measure."""

import math

import numpy as np
import pytest

from support import ROOT, compiled, execute, program, targets


def counts(benchmark, **options):
    return compiled((ROOT / "suite" / benchmark / f"{benchmark}.t2").read_text(), "seal", **options)["circuit"]


@pytest.mark.parametrize(
    ("benchmark", "products", "rotations"), [("euclidean_distance", 64, 6), ("matrix_product", 4096, 4)]
)
def test_baseline_does_every_product_and_packing_does_one(benchmark, products, rotations):
    baseline, lazy, packed = (counts(benchmark, optimisation=level) for level in (0, 1, 2))
    assert (baseline["mul"], baseline["relin"], baseline["rotate"]) == (products, products, 0)
    assert (lazy["mul"], lazy["relin"]) == (products, lazy["output_ciphertexts"])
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

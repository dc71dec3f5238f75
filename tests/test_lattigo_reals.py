"""What only Lattigo has in CKKS: the conjugate-invariant ring, and double hoisting."""

from collections import Counter

import numpy as np
import pytest

from support import execute, program, require, t2_here
from t2.inputs.numpy_files import as_input

LANES = program("EncDouble y = x * x; rotate_left(y, 3000); print_batched(y + x, 4096);", "input EncDouble x in -1..1;")
LAYER = program("print(matmul(w, x * x));", "input EncDouble x[512] in -1..1; input double w[512][512];")


def layer_inputs():
    draw = np.random.default_rng(1)
    return draw.normal(size=(512, 512)), draw.uniform(-1, 1, 512)


def test_lanes_fill_as_many_slots_as_the_degree():
    x = np.linspace(-1, 1, 4096)
    record = execute(LANES, "lattigo", lanes=4096, precision=8, inputs={"x": x.tolist()})
    assert (record["params"]["ring_degree"], record["params"]["slots"]) == (4096, 4096)
    assert record["outputs"][0] == pytest.approx(np.roll(x * x, -3000) + x, abs=2**-7)


def test_the_baseline_keeps_the_ring_that_every_library_has():
    params = execute(LANES, "lattigo", lanes=4096, precision=8, optimisation=0, inputs={"x": 0.5})["params"]
    assert params["ring_degree"] == 2 * params["slots"]


def test_a_layer_is_hoisted_in_that_ring_and_passes_through_files(tmp_path):
    require("lattigo")
    w, x = layer_inputs()
    (tmp_path / "p.t2").write_text(LAYER)
    np.savez(tmp_path / "in.npz", w=w, x=x)
    circuit, keys = tmp_path / "circuit", ("--keys", tmp_path / "keys")
    given = (tmp_path / "p.t2", "--input", tmp_path / "in.npz", "--backend", "lattigo")
    assert "conjugate-invariant" in t2_here("explain", *given).stdout
    for step in (
        ("compile", *given, "-o", circuit),
        ("keygen", circuit, *keys),
        ("encrypt", circuit, *keys, "-o", tmp_path / "sent"),
        ("eval", circuit, "--keys", tmp_path / "keys" / "public", tmp_path / "sent", "-o", tmp_path / "back"),
        ("decrypt", circuit, *keys, tmp_path / "back"),
    ):
        finished = t2_here(*step)
        assert finished.returncode == 0, finished.stderr
    assert list(map(float, finished.stdout.split("=")[1].split())) == pytest.approx(w @ (x * x), abs=1e-4)
    sources = Counter(line.partition("]")[0] for line in (circuit / "server.jsonl").open() if '"rotate"' in line)
    assert max(sources.values()) >= 4


def test_a_sum_leaves_a_source_that_is_read_again_unchanged():
    body = "EncDouble y[] = x * x; EncDouble z[] = matmul(w, y); print(z + y); print(-y);"
    w, x = layer_inputs()
    source = program(body, "input EncDouble x[512] in -1..1; input double w[512][512];")
    outputs = execute(source, "lattigo", inputs={"w": as_input(w), "x": as_input(x)})["outputs"]
    assert outputs == [pytest.approx(w @ (x * x) + x * x, abs=1e-4), pytest.approx(-x * x, abs=1e-5)]

"""CGGI circuits: their bootstraps, their noise, and their results."""

import json
import os
import random
import shutil
import statistics

import pytest

from cggi_audit import extraction_variance, largest_variance, read_circuit, samples, sums_of_copies
from random_programs import word_network
from support import ROOT, compiled, execute, program, source_of, t2, values
from t2.toolchain.catalogue import all_backends

TWO_WORDS = "input EncInt a, b;"
CPU = all_backends()["tfhe"].capabilities["schemes"]["cggi"]["cpu"]


def bootstraps(body, declarations=TWO_WORDS, backend="tfhe", **options):
    return compiled(program(body, declarations), backend, scheme="cggi", **options)["circuit"]["bootstrap"]


def only_set(folder, published):
    """The option that leaves `lut` no choice."""
    capabilities = all_backends()["tfhe"].capabilities | {"schemes": {"cggi": {"cpu": CPU | {"sets": [published]}}}}
    (folder / "capabilities.json").write_text(json.dumps(capabilities))
    return {"encoding": "lut", "capabilities": folder / "capabilities.json"}


@pytest.mark.parametrize(
    ("expression", "width", "in_bits", "in_tables"),
    [("a + b", 32, 32, 11), ("a < b", 32, 16, 8), ("a == b", 32, 21, 9), ("a * b", 8, 59, 16)],
)
def test_bootstraps_of_single_operations(expression, width, in_bits, in_tables):
    assert bootstraps(f"print({expression});", width=width) <= in_bits
    assert bootstraps(f"print({expression});", width=width, encoding="lut") <= in_tables


@pytest.mark.parametrize(
    ("title", "source", "width"),
    [
        ("32-bit sum", program("print(a + b);", TWO_WORDS), 32),
        ("32-bit `<`", program("print(a < b);", TWO_WORDS), 32),
        ("Wrapping 8-bit product", program("print(a * b);", TWO_WORDS), 8),
        ("Wrapping 32-bit product", program("print(a * b);", TWO_WORDS), 32),
        ("CRC-32 of four bytes", source_of("crc32"), 32),
    ],
    ids=["sum", "less", "short product", "long product", "crc"],
)
def test_the_manual_states_the_compiler_s_counts(title, source, width):
    counts = (
        compiled(source, "tfhe", width=width, encoding=encoding, optimisation=level)["circuit"]["bootstrap"]
        for encoding, level in [("bin", 0), ("bin", 2), ("lut", 2)]
    )
    assert f"| {title} | {' | '.join(f'{count:,}' for count in counts)} |" in (ROOT / "docs" / "results.md").read_text()


def test_a_crc_takes_one_bootstrap_for_each_bit_of_its_result():
    source = source_of("crc32")
    assert compiled(source, "tfhe", width=32)["circuit"]["bootstrap"] <= 32


@pytest.mark.parametrize(
    ("written", "simplest"),
    [
        ("~a", "a"),
        ("a * 8", "a << 3"),
        ("a * 15", "(a << 4) - a"),
        ("(a + b) & 3", "((a & 3) + (b & 3)) & 3"),
        ("(a & b) ^ (b & a) ^ a", "a"),
        ("~(~a & ~b) & (a | b)", "a | b"),
    ],
)
def test_needless_gates_are_dropped(written, simplest):
    assert bootstraps(f"print({written});", width=16) <= bootstraps(f"print({simplest});", width=16)


def test_adders_get_shallower_when_threads_would_wait():
    def circuit(count, threads):
        source = program(
            "for (int i = 0; i < a.size; i++) print(a[i] + b[i]);", f"input EncInt a[{count}], b[{count}];"
        )
        return compiled(source, "tfhe", width=32, threads=threads)["circuit"]

    assert circuit(1, 64)["depth"] <= circuit(1, 1)["depth"] / 4
    assert circuit(64, 64)["hash"] == circuit(64, 1)["hash"]


@pytest.mark.sweep(sample="9")
@pytest.mark.parametrize("seed", range(40))
def test_random_networks_are_right_and_within_the_noise_bound(seed):
    source, options = word_network(random.Random(seed))
    expected = values(source, optimisation=0, **options)
    for encoding, level, threads in [("bin", 2, 1), ("bin", 1, 64), ("lut", 0, 1), ("lut", 2, 1), ("lut", 2, 64)]:
        chosen = options | {"encoding": encoding, "optimisation": level, "threads": threads}
        assert values(source, **chosen) == expected
        client, operations = read_circuit(source, **chosen)
        assert largest_variance(client, operations) <= client["params"]["largest_norm"] ** 2
        assert sums_of_copies(operations) == 0


@pytest.mark.sweep(sample="9-tfhe-bin")
@pytest.mark.parametrize(
    ("backend", "encoding"), [("openfhe", "bin"), ("tfhe", "bin"), ("tfhe", "lut"), ("tfhe", "radix")]
)
@pytest.mark.parametrize(
    ("expression", "expected"), [("(a + b) * (a + b)", 9), ("(a & b) + (b & a) + (a & b)", 12), ("a * b ^ a * b", 0)]
)
def test_no_gate_takes_two_copies_of_one_ciphertext(backend, encoding, expression, expected):
    source = program(f"print({expression});", TWO_WORDS)
    options = {"encoding": encoding, "scheme": "cggi", "width": 4, "optimisation": 0}
    assert sums_of_copies(read_circuit(source, backend, **options)[1]) == 0
    assert values(source, backend=backend, inputs={"a": 5, "b": 6}, **options) == [expected]


def test_the_audit_finds_copies():
    gate = {"op": "bootstrap", "weights": [1, 1], "offset": 0, "table": [0, 0, 1]}
    inputs = [{"op": "input"}] * 2
    assert sums_of_copies([*inputs, *(gate | {"args": args} for args in ([0, 1], [1, 0], [2, 3]))]) == 1


@pytest.mark.parametrize("published", CPU["sets"], ids=lambda published: published["values"])
@pytest.mark.parametrize("optimisation", [0, 2])
def test_each_parameter_set_encrypted(tmp_path, published, optimisation):
    source = program(
        "tstart(); EncInt c = a * b + a; tstop(); print(c); print(min(c, b) ^ a ^ (c >> 1)); print(c == 6);", TWO_WORDS
    )
    options = only_set(tmp_path, published) | {"optimisation": optimisation}
    record = execute(source, "tfhe", width=4, inputs={"a": 13, "b": 13}, **options)
    assert record["outputs"] == [[6], [6 ^ 13 ^ 3], [1]]
    assert record["params"]["parameter_set"] == published["parameter_set"]
    assert 0 < record["timers"][0] <= record["seconds"]["eval"]


def test_the_noise_of_a_shared_rotation_is_within_the_model(tmp_path):
    """Against the measured noise of ordinary bootstraps. With 150 samples each, chance adds under three quarters."""
    options = only_set(tmp_path, CPU["sets"][1]) | {"width": 3}
    declarations = "input EncInt x[150][7] in 0..1;"
    inputs = {"x": [[(i >> j) % 2 for j in range(7)] for i in range(150)]}
    count = "for (int i = 0; i < 150; i++) { EncInt s; for (int j = 0; j < 7; j++) s += x[i][j];"
    alone, shared = (program(f"{count} print({printed}); }}", declarations) for printed in ("s & 1", "s"))
    assert {op["op"] for op in read_circuit(alone, "tfhe", **options)[1]} == {"input", "bootstrap"}
    tables = [op["table"] for op in read_circuit(shared, "tfhe", **options)[1] if op["op"] == "extract"]
    assert len(tables) == 3 * 150
    modelled = statistics.fmean(extraction_variance(samples(table, 8)) for table in tables)
    unit, measured = (execute(each, "tfhe", inputs=inputs, **options)["noise_variance"] for each in (alone, shared))
    assert modelled / 4 < measured / unit < 1.75 * modelled


@pytest.fixture
def _abc():
    if not os.environ.get("CI") and not (shutil.which("berkeley-abc") or shutil.which("yosys-abc")):
        pytest.skip("ABC is not installed")


@pytest.mark.usefixtures("_abc")
@pytest.mark.parametrize(("backend", "encoding"), [("openfhe", "bin"), ("tfhe", "bin"), ("tfhe", "lut")])
def test_abc_shrinks_a_table_and_never_grows_a_sum(backend, encoding):
    table = random.Random(1).sample(range(256), 256)
    # The compiler's own look-up at an index already beats ABC's, so this one goes by thresholds.
    scan = "EncInt r; for (int i = 0; i < 256; i++) if (a >= i) r = table[i]; print(r);"
    lookup, options = f"int table[256] = {{{str(table)[1:-1]}}}; {scan}", {"encoding": encoding}
    assert bootstraps(lookup, backend=backend, abc=True, **options) < bootstraps(lookup, backend=backend, **options)
    total = "print(a + b);"
    assert bootstraps(total, backend=backend, abc=True, **options) <= bootstraps(total, backend=backend, **options)


@pytest.mark.usefixtures("_abc")
def test_a_table_through_abc_is_right_at_every_index():
    table = random.Random(2).sample(range(32), 32)
    source = program(f"int t[32] = {{{str(table)[1:-1]}}}; print_batched(t[a], 32); print(a & 1);", "input EncInt a;")
    options = {"scheme": "cggi", "width": 5, "lanes": 32, "inputs": {"a": list(range(32))}}
    record = execute(source, abc=True, **options)
    assert record["outputs"] == [table, [0]]
    assert record["circuit"]["hash"] != execute(source, **options)["circuit"]["hash"]


@pytest.mark.parametrize(
    ("flags", "message"), [(["--backend=tfhe"], "needs berkeley-abc or yosys-abc"), ([], "--abc applies to CGGI")]
)
def test_abc_is_refused_where_it_cannot_run(tmp_path, flags, message):
    (tmp_path / "p.t2").write_text(program("print(a * a);", "input EncInt a in 0..9;"))
    finished = t2("explain", tmp_path / "p.t2", "--abc", *flags, env=os.environ | {"PATH": str(tmp_path)})
    assert (finished.returncode, message in finished.stderr) == (1, True), finished.stderr

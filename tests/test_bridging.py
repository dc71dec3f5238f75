"""Bits and residues in one program: the conversions, the placing of bridges, and the paper's benchmarks."""

import random

import pytest

from random_programs import ARITHMETIC_FORMS, WORD_FORMS, layered_program, typed_network, word_network
from support import compiled, execute, is_feasible, program, t2, targets, values
from t2.base.errors import T2Error
from t2.bench.matrix import Selection, run_cell
from t2.runtime.runner import Execution

EVERYWHERE = targets("bridged")
BRIDGED = {"encoding": "bridged", "scheme": "bfv"}


def whole(kind, width):
    least = -(1 << width - 1) * (kind == "Sint")
    return range(least, least + (1 << width))


def convert(declaration, to, numbers, **options):
    """Each number in a lane of its own."""
    source = program(f"print_batched(({to}) x, {len(numbers)});", f"input {declaration};")
    return values(source, lanes=len(numbers), inputs={"x": list(numbers)}, insecure=True, **options)


def circuit(body, declarations, **options):
    return compiled(program(body, declarations), "seal", **BRIDGED | options)["circuit"]


def bridges(body, declarations, **options):
    found = {}
    for bridge in circuit(body, declarations, **options)["bridges"]:
        found[bridge["kind"]] = found.get(bridge["kind"], 0) + bridge["count"]
    return found


@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize("kind", ["Uint", "Sint"])
@pytest.mark.parametrize("target", EVERYWHERE)
def test_bits_to_a_residue(target, kind, level):
    for width in (4, 8, 16):
        every = whole(kind, width)
        middle = len(every) // 2
        numbers = every if width == 4 else [every[i] for i in (0, 1, middle - 1, middle, middle + 1, -2, -1)]
        converted = convert(
            f"Enc{kind}<{width}> x", "EncMod", numbers, plain_modulus=65537, optimisation=level, **target
        )
        assert converted == [number % 65537 for number in numbers]


@pytest.mark.sweep(sample="seal-bridged-bgv-Uint")
@pytest.mark.parametrize("kind", ["Uint", "Sint"])
@pytest.mark.parametrize("target", EVERYWHERE)
def test_a_residue_to_bits_by_the_listings(target, kind):
    numbers = whole(kind, 4)
    residues = [number % 17 for number in numbers]
    assert convert("EncMod x", f"Enc{kind}<4>", residues, plain_modulus=17, optimisation=0, **target) == list(numbers)


@pytest.mark.sweep(sample="seal-bridged-bgv-Sint")
@pytest.mark.parametrize("kind", ["Uint", "Sint"])
@pytest.mark.parametrize("target", EVERYWHERE)
def test_a_residue_to_bits_by_interpolation(target, kind):
    ranges = [(4, whole(kind, 4)), (8, whole(kind, 8))]
    ranges += [(16, whole(kind, 16)[part]) for part in (slice(4), slice(32766, 32770), slice(-4, None))]
    for width, numbers in ranges:
        declaration = f"EncMod x in {numbers[0]}..{numbers[-1]}"
        options = target | {"plain_modulus": 65537, "optimisation": 1}
        assert convert(declaration, f"Enc{kind}<{width}>", numbers, **options) == list(numbers)


@pytest.mark.parametrize("kind", ["Uint", "Sint"])
def test_the_listings_reach_eight_bits(kind):
    edges = [whole(kind, 8)[i] for i in (0, 127, 128, 255)]
    residues = [number % 257 for number in edges]
    assert convert("EncMod x", f"Enc{kind}<8>", residues, plain_modulus=257, optimisation=0, **BRIDGED) == edges


def test_what_conversions_cost():
    def products(declaration, to, level):
        return circuit(f"print(({to}) x);", f"input {declaration};", plain_modulus=17, optimisation=level)["mul"]

    assert [products("EncUint<4> x", "EncMod", level) for level in (0, 1)] == [0, 0]
    assert [products("EncSint<4> x", "EncMod", level) for level in (0, 1)] == [2, 0]
    # Sixteen tests of four squarings; and twice that, with two products a bit.
    assert products("EncMod x", "EncUint<5>", 0) == 16 * 4
    assert 2 * 16 * 4 < products("EncMod x", "EncSint<5>", 0) <= 2 * 17 * 4 + 2 * 5
    assert products("EncMod x in 0..3", "EncUint<5>", 1) <= 3


@pytest.mark.parametrize(("level", "cost"), [(0, "about 1048576 products, at depth 16"), (1, "65537 possible values")])
def test_an_impractical_conversion_is_refused_with_its_cost(level, cost):
    with pytest.raises(T2Error, match=cost) as refusal:
        circuit("print((EncUint<16>) x);", "input EncMod x;", plain_modulus=65537, optimisation=level)
    assert refusal.value.status == "infeasible"


@pytest.mark.parametrize(
    ("body", "declarations", "options", "message"),
    [
        ("print(m & 1);", "input EncMod m in 0..3;", {}, "needs bits, and an EncMod is one residue"),
        ("print(x << m);", "input EncMod m in 0..3; input EncInt x;", {}, "needs bits"),
        ("print(rotl(m, 1));", "input EncMod m in 0..3;", {}, "needs bits"),
        ("print(m);", "input EncMod m;", {}, "needs a range"),
        ("print(m);", "input EncMod m in 0..3;", {"encoding": "bin"}, "needs the bridged encoding"),
        ("print((EncBool) m);", "input EncMod m;", {"plain_modulus": 16}, "prime plaintext modulus"),
        ("print((EncMod) x);", "input EncUint<64> x;", {}, "exact results need 64 bits, and 59"),
        ("print(x + x);", "input EncInt x in 0..3;", {"encoding": "int", "adder": "ripple"}, "apply to words"),
    ],
)
def test_refusals(body, declarations, options, message):
    with pytest.raises(T2Error, match=message):
        circuit(body, declarations, **options)


def test_a_residue_is_exact_unless_a_modulus_is_given():
    source = program("EncMod m = x; print(m * m * m); print((EncUint<4>) (m - 1));", "input EncSint<4> x;")
    assert values(source, inputs={"x": -7}) == [-343, 8]
    assert values(source, inputs={"x": -7}, plain_modulus=17) == [-343 % 17, -8 % 17]


def test_a_condition_that_went_through_a_residue_is_tested_again():
    body = "EncMod all_ones = (EncSint<1>) (x < y); EncUint<4> low = all_ones; if (low) y = 9; print(y);"
    source = program("EncInt y = 5;" + body, "input EncInt x;")
    assert values(source, inputs={"x": 1}, plain_modulus=17) == [5]


def test_only_what_is_compared_stays_in_bits():
    inputs = "input EncInt a, b, w;"
    assert bridges("print((a < b) * w + w * w);", inputs, width=8) == {"input": 1, "to_residue": 1, "output": 1}
    assert bridges("print(min(a, b) * w);", inputs, width=8) == {
        "input": 1,
        "to_residue": 2,
        "selection": 1,
        "output": 1,
    }
    assert bridges("print(a * w < b);", inputs, width=8) == {}


def test_what_the_modulus_cannot_hold_stays_in_bits():
    source = program("print(a * b * c);", "input EncInt a, b, c;")
    options = BRIDGED | {"width": 8, "inputs": {"a": 255, "b": 254, "c": 253}, "optimisation": 1}
    derived, given = execute(source, **options), execute(source, plain_modulus=65537, **options)
    assert derived["outputs"] == given["outputs"] == [[255 * 254 * 253 % 256]]
    assert (derived["circuit"]["mul"], derived["params"]["plain_modulus"] > 255**3) == (2, True)
    assert (given["circuit"]["mul"] > 30, given["circuit"]["output_ciphertexts"]) == (True, 1)


def test_a_word_that_wrapped_is_reduced_before_it_widens():
    source = program("EncUint<4> sum = a + b; EncUint<12> wide = sum; print(wide * wide);", "input EncUint<4> a, b;")
    assert values(source, inputs={"a": 15, "b": 3}, **BRIDGED) == [4]


def test_literal_secrets_are_encrypted_as_their_words():
    source = program("EncInt a = -1, b = 300; EncSint<8> c = 200; print(a * b); print((EncSint<16>) c * c);")
    assert values(source, width=8, **BRIDGED) == [-300 % 256, 56 * 56]


def test_explain_shows_the_bridges(tmp_path):
    path = tmp_path / "p.t2"
    path.write_text("input EncInt a, b, w;\nint main(void) {\n  print((a < b) * w * w);\n  return 0;\n}\n")
    shown = t2("explain", path, "--encoding", "bridged", "-w", 8).stdout
    assert "line 1: 1 input encrypted as one residue" in shown
    assert "line 3: 1 word from bits to a residue" in shown


def random_words(seed):
    rng = random.Random(seed)
    if seed % 4 == 3:
        return layered_program(rng, "bin")
    return word_network(rng, 6, 2, WORD_FORMS if seed % 4 == 2 else ARITHMETIC_FORMS)


def fitting(source, **options):
    """The record, or None if the program is too deep."""
    return execute(source, **options) if is_feasible(source, **options) else None


@pytest.mark.parametrize("target", EVERYWHERE)
@pytest.mark.sweep(sample="seal-bridged-bgv")
def test_random_programs_print_what_bin_does(target):
    with_bridges = 0
    for seed in range(80 if target["backend"] == "plain" else 12):
        source, options = random_words(seed)
        given = {"plain_modulus": [None, 65537][seed // 4 % 2], "optimisation": seed % 3, "insecure": True}
        if target["backend"] != "plain" and options["width"] > 16:
            continue
        if record := fitting(source, **target, **options, **given):
            assert record["outputs"] == execute(source, encoding="bin", scheme="cggi", **options)["outputs"]
            with_bridges += bool(record["circuit"]["bridges"])
    assert with_bridges >= 3


@pytest.mark.sweep(sample="seal-bridged-bgv")
@pytest.mark.parametrize("target", EVERYWHERE)
def test_random_programs_typed_by_hand(target):
    ran = 0
    for seed in range(60 if target["backend"] == "plain" else 10):
        source, options = typed_network(random.Random(seed))
        if target["backend"] == "lattigo" and options["plain_modulus"]:
            options["plain_modulus"] = 17
        ran += bool(fitting(source, optimisation=seed % 3, insecure=True, **target, **options))
    assert ran >= 8


def paper_cells(benchmark, backend):
    return Selection("bridging", [benchmark], backends=[backend]).cells()


@pytest.mark.sweep(sample="mux")
@pytest.mark.parametrize("name", ["fib", "log", "max", "mux", "pks", "sor"])
def test_automatic_bridges_cost_what_those_by_hand_do_and_less_than_bits(name):
    costs = {}
    for cell in paper_cells(f"bridged_{name}", "seal"):
        if cell.request().batch and cell.width in (4, 8):
            request = cell.request()
            options = {key: getattr(request, key) for key in ("encoding", "width", "lanes", "defines", "optimisation")}
            try:
                client = compiled(request.program.read_text(), "seal", batch=True, **options)
            except T2Error:
                assert cell.encoding == "bin"
                continue
            size = costs.setdefault((cell.width, cell.constants["SIGNED"], cell.optimisation), {})
            size[cell.program or cell.encoding] = client["circuit"]["predicted_cost"], client["params"]["plain_modulus"]
    assert len(costs) == 8
    for size in costs.values():
        (cost, modulus), (by_hand, its_modulus) = size["bridged"], size["by_hand"]
        assert (cost <= 1.02 * by_hand, modulus) == (True, its_modulus)
        assert "bin" not in size or cost < size["bin"][0]


@pytest.mark.parametrize("benchmark", sorted({cell.benchmark for cell in Selection("bridging").cells()}))
@pytest.mark.sweep(sample="bits_to_residue")
def test_the_paper_s_cells_match_their_references_in_the_clear(benchmark):
    for cell in paper_cells(benchmark, "plain"):
        if "unbatched" not in cell.size or cell.optimisation == 0:
            record = run_cell(cell, Execution())
            assert record.status == "ok" or cell.request().ring_degree or "impractical" in record.reason, str(cell)
            assert record.status in ("ok", "infeasible"), str(cell)
